// Shares the items of a loop among the threads of a pool, within about a microsecond.
//
// The thread that has the loop posts it and starts on it. It never waits for help to arrive, so it
// may hold a lock, and loops may nest. Helpers are tasks of the pool that stay a little after each
// loop, since the next one usually comes sooner than a thread can be woken.
//
// Each thread starts with a slice of its own, and one that runs out takes from the end of
// another's. So the same thread tends to get the same part of each tensor, which is then in its
// cache.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

namespace sluice::internal {

// A loop over [0, count), cut into pieces of `piece` items.
struct Division {
  int64_t count;
  int64_t piece = 1;
  int64_t most_pieces_at_once = 1;  // The run's limits are checked between claims.
};

class SharedLoop;

// What one thread gets of a loop. A claim starts where the last one ended, whenever it can.
class Claims {
 public:
  struct Range {
    int64_t begin;
    int64_t end;
  };

  Claims(SharedLoop& loop, int seat) : loop_(loop), seat_(seat) {}

  // Empty once nothing is left.
  std::optional<Range> Next();

 private:
  SharedLoop& loop_;
  int seat_;
};

class Team {
 public:
  using Work = absl::FunctionRef<void(Claims&)>;

  // `start_helper` gives the pool a task that calls Help.
  Team(int threads, std::function<void()> start_helper);

  // Calls `work` on each thread that takes part, which must go on until its claims run out. If one
  // throws, this does.
  void Share(const Division& division, Work work);

  // Returns when it has been idle for a while, or is idle and the pool has other work.
  void Help(absl::FunctionRef<bool()> has_other_work);

 private:
  struct alignas(64) Post {
    std::atomic<bool> is_taken = false;
    std::atomic<SharedLoop*> loop = nullptr;
    std::atomic<int> visitors = 0;  // The loop must outlive them.
  };

  Post* TakePost();
  void CallForHelp();
  bool VisitPosts();

  const int threads_;
  const std::function<void()> start_helper_;
  std::vector<Post> posts_;
  alignas(64) std::atomic<int> helpers_ = 0;  // Those that have not started too.
};

// While it lives, this thread runs each piece of its loops alone, and times it.
class PieceMeter {
 public:
  using Duration = std::chrono::steady_clock::duration;

  PieceMeter();
  PieceMeter(const PieceMeter&) = delete;
  PieceMeter& operator=(const PieceMeter&) = delete;
  ~PieceMeter();

  // The time that a core for each piece would have saved this thread, since it last asked.
  static Duration TakeOverlap();

 private:
  friend class Team;

  void Measure(const Division& division, Team::Work work);

  PieceMeter* const outer_;
  Duration overlap_ = {};
};

}  // namespace sluice::internal
