// Stands in for core/threads/thread_pool.cc under ThreadSanitizer, which cannot see how oneTBB's
// library orders its tasks. Each task of a group gets a thread.
#include <cassert>
#include <condition_variable>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/threads/team.h"
#include "core/threads/thread_pool.h"

namespace sluice::internal {

class ThreadPool::Arena {
 public:
  explicit Arena(const ThreadPool& pool) {
    const Options& options = pool.options_;
    for (int i = options.counts_caller ? 1 : 0; i < options.threads; ++i) {
      threads_.emplace_back([this, &pool](const std::stop_token& stop) {
        const Scope on_its_cores(pool);
        while (const std::function<void()> task = Next(stop)) task();
      });
    }
  }

  void Enqueue(std::function<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_.notify_one();
  }

 private:
  std::function<void()> Next(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!has_tasks_.wait(lock, stop, [this] { return !tasks_.empty(); })) return {};
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable_any has_tasks_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

ThreadPool::ThreadPool(Options options)
    : options_(std::move(options)), team_(std::make_unique<Team>(options_.threads, [this] {
        arena_->Enqueue([this] { team_->Help([] { return false; }); });
      })) {
  if (is_parallel() || !options_.counts_caller) arena_ = std::make_unique<Arena>(*this);
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::Schedule(std::function<void()> task) const {
  if (arena_ != nullptr) {
    arena_->Enqueue(std::move(task));
  } else {
    task();
  }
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
