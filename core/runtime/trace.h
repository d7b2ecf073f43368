// A record of when each step of a run ran, and on which thread.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace sluice::internal {

class Trace {
 public:
  using Clock = std::chrono::steady_clock;

  struct Event {
    int step;
    std::thread::id thread;
    Clock::time_point start;
    Clock::time_point end;
    std::vector<int64_t> output_bytes;  // 0 for a reference or a handle.
    Clock::duration overlap = {};       // What a core for each piece of its loops would save.
  };

  // To measure the overlap, each kernel runs on one thread, in its smallest pieces.
  bool measures_overlap = false;

  // Many threads may call it at once.
  void Add(Event event) {
    const std::scoped_lock lock(mutex_);
    events_.push_back(std::move(event));
  }

  // For when the run has ended.
  const std::vector<Event>& events() const { return events_; }

 private:
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace sluice::internal
