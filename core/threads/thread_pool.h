// All that Sluice uses of oneTBB.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include <absl/functional/function_ref.h>

namespace sluice::internal {

class ThreadPool {
 public:
  // `threads` counts the caller; 0 is one for each core. With 1, oneTBB is never started.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  bool is_parallel() const { return arena_ != nullptr; }

  // Calls `work` for each number in [0, count). While it waits, the caller takes no unrelated task,
  // so it may hold a lock.
  void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> work) const;

 private:
  friend class TaskGroup;
  class Arena;

  std::unique_ptr<Arena> arena_;
};

// Tasks that run on a parallel pool. They may spawn more, and must not throw.
class TaskGroup {
 public:
  explicit TaskGroup(const ThreadPool& pool);
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup();

  void Spawn(std::function<void()> task);
  // Helps with the tasks until all have ended.
  void Wait();

 private:
  struct Tasks;

  const ThreadPool& pool_;
  std::unique_ptr<Tasks> tasks_;
};

}  // namespace sluice::internal
