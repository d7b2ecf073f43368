#include "core/threads/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <optional>
#include <thread>
#include <utility>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "core/threads/flush_denormals.h"
#include "core/threads/run_limits.h"

namespace sluice::internal {

namespace {

// A thread that takes the tasks of one arena for as long as it lives. It does so by waiting for a
// task that is never run.
class ArenaThread {
 public:
  ArenaThread(const ThreadPool& pool, tbb::task_arena& arena)
      : never_run_(group_.defer([] {})), thread_([this, &pool, &arena] {
          const ThreadPool::Scope on_its_cores(pool);
          arena.execute([this] { group_.wait(); });
        }) {}
  ArenaThread(const ArenaThread&) = delete;
  ArenaThread& operator=(const ArenaThread&) = delete;
  ~ArenaThread() { never_run_ = {}; }

 private:
  tbb::task_group group_;
  tbb::task_handle never_run_;
  std::jthread thread_;
};

}  // namespace

class ThreadPool::Arena {
 public:
  explicit Arena(const ThreadPool& pool) {
    const Options& options = pool.options_;
    if (options.cores.empty()) {
      // Unless it is told, oneTBB starts no more threads than there are cores.
      if (options.threads > tbb::info::default_concurrency()) {
        limit_.emplace(tbb::global_control::max_allowed_parallelism, options.threads);
      }
      arena_.initialize(options.threads);
      return;
    }
    // Reserved slots take none of oneTBB's threads, unless there is just one slot.
    const int slots = std::max(options.threads, 2);
    arena_.initialize(slots, /*reserved_for_masters=*/slots);
    for (int i = options.counts_caller ? 1 : 0; i < options.threads; ++i) {
      threads_.emplace_back(pool, arena_);
    }
  }

  void Execute(absl::FunctionRef<void()> body) { arena_.execute(body); }
  void Enqueue(std::function<void()> task) { arena_.enqueue(std::move(task)); }

 private:
  std::optional<tbb::global_control> limit_;
  tbb::task_arena arena_;
  std::list<ArenaThread> threads_;
};

ThreadPool::ThreadPool(Options options) : options_(std::move(options)) {
  if (is_parallel() || !options_.counts_caller) arena_ = std::make_unique<Arena>(*this);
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

void ThreadPool::Enter(absl::FunctionRef<void()> body) const {
  if (!is_parallel()) {
    body();
    return;
  }
  // If no place is free, a thread that has one calls it.
  arena_->Execute([&, limits = RunLimits::current()] {
    const FlushDenormals flush;
    const RunLimits::Scope scope(limits);
    body();
  });
}

void ThreadPool::Schedule(std::function<void()> task) const {
  if (arena_ != nullptr) {
    arena_->Enqueue(std::move(task));
  } else {
    task();
  }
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
