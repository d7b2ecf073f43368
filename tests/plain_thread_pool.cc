// Stands in for core/threads/thread_pool.cc under ThreadSanitizer, which cannot see how oneTBB's
// library orders its tasks. Each task gets a thread.
#include <atomic>
#include <cassert>
#include <future>
#include <mutex>
#include <utility>
#include <vector>

#include "core/threads/flush_denormals.h"
#include "core/threads/run_limits.h"
#include "core/threads/thread_pool.h"

namespace sluice::internal {

class ThreadPool::Arena {};

ThreadPool::ThreadPool(int threads) : arena_(threads == 1 ? nullptr : std::make_unique<Arena>()) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work) const {
  std::atomic<int64_t> next = 0;
  const auto run = [&, limits = RunLimits::current()] {
    const FlushDenormals flush;
    const RunLimits::Scope scope(limits);
    for (int64_t i = 0; (i = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
      RunLimits::ThrowIfStopped();
      work(i);
    }
  };
  std::future<void> helper;
  if (is_parallel() && count > 1) helper = std::async(std::launch::async, run);
  run();
  if (helper.valid()) helper.get();
}

struct TaskGroup::Tasks {
  std::mutex mutex;
  std::vector<std::future<void>> running;
};

TaskGroup::TaskGroup(const ThreadPool& pool) : pool_(pool), tasks_(std::make_unique<Tasks>()) {}

TaskGroup::~TaskGroup() { Wait(); }

void TaskGroup::Spawn(std::function<void()> task) {
  assert(pool_.is_parallel());
  const std::scoped_lock lock(tasks_->mutex);
  tasks_->running.push_back(std::async(std::launch::async, std::move(task)));
}

void TaskGroup::Wait() {
  for (std::unique_lock lock(tasks_->mutex); !tasks_->running.empty(); lock.lock()) {
    const std::vector<std::future<void>> running = std::exchange(tasks_->running, {});
    lock.unlock();
    for (const std::future<void>& task : running) task.wait();
  }
}

}  // namespace sluice::internal
