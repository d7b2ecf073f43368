// The threads of a CPU device. It is all that Sluice uses of oneTBB.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/memory/host_memory.h"
#include "core/system/machine.h"

namespace sluice::internal {

class Team;

class ThreadPool {
 public:
  struct Options {
    int threads = 1;
    bool counts_caller = true;  // Whether the thread that starts a run is one of them.
    // If there are any, the pool starts threads of its own, which stay on these cores. Otherwise it
    // borrows those of oneTBB, which move between pools.
    std::vector<int> cores = {};
    int numa_node = 0;
  };

  // While it lives, this thread works on the pool's cores, and in its memory.
  class Scope {
   public:
    explicit Scope(const ThreadPool& pool) : memory_(pool.memory_) {
      if (pool.options_.cores.empty()) return;
      earlier_cores_ = CoresOfThisThread();
      BindThisThread(pool.options_.cores);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (!earlier_cores_.empty()) BindThisThread(earlier_cores_);
    }

   private:
    const HostMemory::Scope memory_;
    std::vector<int> earlier_cores_;
  };

  // If the caller is its only thread, oneTBB is never started.
  explicit ThreadPool(Options options);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  bool is_parallel() const { return options_.threads > 1; }
  HostMemory& memory() const { return memory_; }
  Team& team() const { return *team_; }

  // Gives a task, which must not throw, to one of the threads. If the caller is the only one, it
  // runs the task at once.
  void Schedule(std::function<void()> task) const;

 private:
  friend class TaskGroup;
  class Arena;

  const Options options_;
  HostMemory& memory_ = HostMemory::OfNode(options_.numa_node);
  std::unique_ptr<Team> team_;
  std::unique_ptr<Arena> arena_;
};

// Tasks that run on a parallel pool, and that the caller helps with. They may spawn more, and must
// not throw.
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
