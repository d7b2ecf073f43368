#include "core/threads/thread_pool.h"

#include <algorithm>
#include <atomic>
#include <list>
#include <optional>
#include <thread>
#include <utility>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "core/threads/team.h"

namespace sluice::internal {

namespace {

// While this thread waits for a group, how many of its tasks have not ended.
constinit thread_local const std::atomic<int>* tasks_waited_for = nullptr;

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
  void Enqueue(std::function<void()> task) { arena_.enqueue(Announced(std::move(task))); }

  // Idle helpers make way for a task until it has started.
  std::function<void()> Announced(std::function<void()> task) {
    std::function<void()> announced = [this, task = std::move(task)] {
      --num_unstarted_;
      task();
    };
    ++num_unstarted_;
    return announced;
  }

  void StartHelper(Team& team) {
    arena_.enqueue(helpers_.defer([this, &team] {
      team.Help([this] {
        return num_unstarted_ > 0 || (tasks_waited_for != nullptr && *tasks_waited_for == 0);
      });
    }));
  }

  void EndHelpers() {
    ++num_unstarted_;
    Execute([this] { helpers_.wait(); });
  }

 private:
  std::optional<tbb::global_control> limit_;
  tbb::task_arena arena_;
  std::list<ArenaThread> threads_;
  tbb::task_group helpers_;
  std::atomic<int> num_unstarted_ = 0;
};

ThreadPool::ThreadPool(Options options)
    : options_(std::move(options)),
      team_(std::make_unique<Team>(options_.threads, [this] { arena_->StartHelper(*team_); })) {
  if (is_parallel() || !options_.counts_caller) arena_ = std::make_unique<Arena>(*this);
}

ThreadPool::~ThreadPool() {
  if (arena_ != nullptr) arena_->EndHelpers();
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
  std::atomic<int> num_unfinished = 0;
};

TaskGroup::TaskGroup(const ThreadPool& pool)
    : pool_(pool), tasks_(pool.is_parallel() ? std::make_unique<Tasks>() : nullptr) {}

TaskGroup::~TaskGroup() { Wait(); }

void TaskGroup::Spawn(std::function<void()> task) {
  tasks_->any_spawned.store(true, std::memory_order_relaxed);
  auto counted = pool_.arena_->Announced([this, task = std::move(task)] {
    task();
    --tasks_->num_unfinished;
  });
  ++tasks_->num_unfinished;
  pool_.arena_->Execute([&] { tasks_->group.run(std::move(counted)); });
}

void TaskGroup::Wait() {
  if (tasks_ == nullptr || !tasks_->any_spawned.load(std::memory_order_relaxed)) return;
  pool_.arena_->Execute([&] {
    const std::atomic<int>* const outer = std::exchange(tasks_waited_for, &tasks_->num_unfinished);
    tasks_->group.wait();
    tasks_waited_for = outer;
  });
  tasks_->any_spawned.store(false, std::memory_order_relaxed);
}

}  // namespace sluice::internal
