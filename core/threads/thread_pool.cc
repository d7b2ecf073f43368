#include "core/threads/thread_pool.h"

#include <atomic>
#include <optional>
#include <utility>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "core/threads/flush_denormals.h"
#include "core/threads/run_limits.h"

namespace sluice::internal {

class ThreadPool::Arena {
 public:
  explicit Arena(int threads) : arena_(threads) {
    // Unless it is told, oneTBB starts no more threads than there are cores.
    if (threads > tbb::info::default_concurrency()) {
      limit_.emplace(tbb::global_control::max_allowed_parallelism, threads);
    }
  }

  void Execute(absl::FunctionRef<void()> body) { arena_.execute(body); }

 private:
  std::optional<tbb::global_control> limit_;
  tbb::task_arena arena_;
};

ThreadPool::ThreadPool(int threads) {
  if (threads == 0) threads = tbb::info::default_concurrency();
  if (threads > 1) arena_ = std::make_unique<Arena>(threads);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work) const {
  const auto run = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      RunLimits::ThrowIfStopped();
      work(i);
    }
  };
  if (!is_parallel() || count <= 1) {
    run(0, count);
    return;
  }
  const RunLimits* const limits = RunLimits::current();
  const auto run_range = [&](const tbb::blocked_range<int64_t>& range) {
    const FlushDenormals flush;
    const RunLimits::Scope scope(limits);
    run(range.begin(), range.end());
  };
  arena_->Execute([&] {
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(tbb::blocked_range<int64_t>(0, count), run_range); });
  });
}

struct TaskGroup::Tasks {
  tbb::task_group group;
  std::atomic<bool> any_spawned = false;
};

TaskGroup::TaskGroup(const ThreadPool& pool)
    : pool_(pool), tasks_(pool.is_parallel() ? std::make_unique<Tasks>() : nullptr) {}

TaskGroup::~TaskGroup() { Wait(); }

void TaskGroup::Spawn(std::function<void()> task) {
  tasks_->any_spawned.store(true, std::memory_order_relaxed);
  pool_.arena_->Execute([&] { tasks_->group.run(std::move(task)); });
}

void TaskGroup::Wait() {
  if (tasks_ == nullptr || !tasks_->any_spawned.load(std::memory_order_relaxed)) return;
  pool_.arena_->Execute([&] { tasks_->group.wait(); });
  tasks_->any_spawned.store(false, std::memory_order_relaxed);
}

}  // namespace sluice::internal
