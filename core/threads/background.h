// Work that is done ahead of need, such as reading the next batch, on the threads of a CPU device.
//
// All of it is optional. Whoever needs a result that no thread has started on does the work itself,
// so nothing depends on a free thread, and a session with one thread needs no other. Jobs are
// polled: a helper gives them turns until none has anything to do.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/threads/run_limits.h"
#include "core/threads/thread_pool.h"

namespace sluice::internal {

// Safe to use from many threads.
class Background {
 public:
  class Job {
   public:
    virtual ~Job() = default;
    // Does a piece of work, and returns false if it could do none. Turns may overlap.
    virtual bool TakeTurn() = 0;
  };

  // While it lives, this thread takes no turn and yields to no pause. A thread that waits for
  // oneTBB's tasks runs others meanwhile, and a turn could then wait for what lies below it.
  class Undisturbed {
   public:
    Undisturbed();
    Undisturbed(const Undisturbed&) = delete;
    Undisturbed& operator=(const Undisturbed&) = delete;
    ~Undisturbed();
  };

  // It keeps at most `helpers` threads of the pool busy.
  Background(const ThreadPool& pool, int helpers) : pool_(pool), most_helpers_(helpers) {}

  int most_helpers() const { return most_helpers_; }
  bool has_helpers() const { return most_helpers_ > 0; }

  void Add(std::weak_ptr<Job> job);
  // Says that there may be work. It is done under the limits of this thread's run, so that run's
  // timeout, or a cancellation, stops it.
  void Wake();
  // Gives a job a turn on this thread, and returns whether any had work.
  bool Help();

  // Returns once no turn is under way, and lets none start until Resume.
  void Pause();
  void Resume() { --pauses_; }
  // Whether this thread's turn should end as soon as it can.
  static bool ShouldYield();

  // A pause for good, after which the pool is no longer used.
  void End();
  bool has_ended() const { return has_ended_; }

 private:
  void ScheduleHelper();
  void RunHelper();

  const ThreadPool& pool_;
  const int most_helpers_;
  std::atomic<int> pauses_ = 0;
  std::atomic<bool> has_ended_ = false;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable calmed_;
  std::vector<std::weak_ptr<Job>> jobs_;
  size_t next_job_ = 0;
  std::optional<RunLimits> limits_;
  bool has_news_ = false;
  int helpers_ = 0;  // Those that have not started too.
  int turns_ = 0;
};

}  // namespace sluice::internal
