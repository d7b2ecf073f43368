// Where the thread that started a run waits for the work that is under way elsewhere.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

namespace sluice::internal {

// Safe to use from many threads.
class Inbox {
 public:
  // These enclose a task of another device, or a kernel that finishes later. The run may end, and
  // the inbox with it, as soon as the last one has left.
  void Enter() { ++num_busy_; }
  void Leave() {
    const std::scoped_lock lock(mutex_);
    if (--num_busy_ == 0) changed_.notify_one();
  }

  // Leaves a step for the caller's device.
  void Post(int step) {
    const std::scoped_lock lock(mutex_);
    steps_.push_back(step);
    has_steps_ = true;
    changed_.notify_one();
  }

  bool has_steps() const { return has_steps_.load(std::memory_order_relaxed); }
  std::vector<int> TakeSteps() {
    const std::scoped_lock lock(mutex_);
    has_steps_ = false;
    return std::exchange(steps_, {});
  }

  // Whether no step is here, and none can come.
  bool IsFinished() {
    if (num_busy_ > 0) return false;
    const std::scoped_lock lock(mutex_);
    return steps_.empty();
  }

  // Whether no step is here, and none can come but from so many kernels.
  bool WaitsOnlyFor(int kernels) {
    const std::scoped_lock lock(mutex_);
    return num_busy_ == kernels && steps_.empty();
  }

  void SleepUntilNews(std::chrono::microseconds longest) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, longest, [this] { return !steps_.empty() || num_busy_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<int> steps_;
  std::atomic<bool> has_steps_ = false;
  std::atomic<int> num_busy_ = 0;
};

}  // namespace sluice::internal
