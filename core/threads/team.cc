#include "core/threads/team.h"

#include <algorithm>
#include <exception>
#include <utility>

#include <absl/container/fixed_array.h>

#include "core/threads/backoff.h"
#include "core/threads/flush_denormals.h"
#include "core/threads/run_limits.h"

namespace sluice::internal {
namespace {

using TeamClock = std::chrono::steady_clock;

// Several times what it costs to wake a thread.
constexpr auto kLongestIdleTime = std::chrono::microseconds(200);
// oneTBB can give a thread to another session only between tasks.
constexpr auto kLongestStay = std::chrono::milliseconds(10);
constexpr int kPostsPerThread = 3;  // Loops that nest deeper are not shared.

constinit thread_local PieceMeter* meter_of_thread = nullptr;

// The pieces that a thread has not claimed yet. Both ends change in one atomic step.
struct alignas(8) Unclaimed {
  int32_t size() const { return end - begin; }

  int32_t begin;
  int32_t end;
};

// So that an int32 can number the pieces.
Division Coarsened(Division division) {
  division.piece *= (division.count / division.piece / (1 << 30)) + 1;
  return division;
}

int32_t NumPieces(const Division& division) {
  return static_cast<int32_t>(((division.count - 1) / division.piece) + 1);
}

}  // namespace

class SharedLoop {
 public:
  SharedLoop(const Division& division, Unclaimed pieces, int seats, Team::Work work)
      : division_(division), work_(work), slices_(seats) {
    for (int seat = 0; seat < seats; ++seat) {
      const auto border = [&](int64_t i) {
        return static_cast<int32_t>(pieces.begin + (pieces.size() * i / seats));
      };
      slices_[seat].unclaimed.store({border(seat), border(seat + 1)}, std::memory_order_relaxed);
    }
  }

  void Work(int seat) {
    Claims claims(*this, seat);
    work_(claims);
  }

  void WorkAndKeepFailure(int seat) {
    try {
      Work(seat);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void Join() {
    const int seat = seats_taken_.fetch_add(1, std::memory_order_relaxed);
    if (seat >= std::ssize(slices_)) return;
    const FlushDenormals flush;
    const RunLimits::Scope scope(limits_);
    WorkAndKeepFailure(seat);
  }

  void ThrowIfFailed() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  // Takes half of what it has, and leaves the rest for a thread that may run out sooner.
  std::optional<Claims::Range> Claim(int seat) {
    std::atomic<Unclaimed>& own = slices_[seat].unclaimed;
    while (!has_failed_.load(std::memory_order_relaxed)) {
      Unclaimed seen = own.load(std::memory_order_relaxed);
      if (seen.size() == 0) {
        if (Steal(seat)) continue;
        break;
      }
      const int64_t share = slices_.size() == 1 ? seen.size() : (seen.size() + 1) / 2;
      const auto end =
          static_cast<int32_t>(seen.begin + std::min(share, division_.most_pieces_at_once));
      if (own.compare_exchange_weak(seen, {end, seen.end}, std::memory_order_relaxed)) {
        RunLimits::ThrowIfStopped();
        return {{seen.begin * division_.piece, std::min(end * division_.piece, division_.count)}};
      }
    }
    return std::nullopt;
  }

 private:
  struct alignas(64) Slice {
    std::atomic<Unclaimed> unclaimed;
  };

  bool Steal(int seat) {
    for (size_t i = 1; i < slices_.size(); ++i) {
      std::atomic<Unclaimed>& other = slices_[(seat + i) % slices_.size()].unclaimed;
      for (Unclaimed seen = other.load(std::memory_order_relaxed); seen.size() > 0;) {
        const int32_t middle = seen.begin + (seen.size() / 2);
        if (other.compare_exchange_weak(seen, {seen.begin, middle}, std::memory_order_relaxed)) {
          slices_[seat].unclaimed.store({middle, seen.end}, std::memory_order_relaxed);
          return true;
        }
      }
    }
    return false;
  }

  const Division division_;
  const Team::Work work_;
  const RunLimits* const limits_ = RunLimits::current();
  std::atomic<int> seats_taken_ = 1;
  std::atomic<bool> has_failed_ = false;
  std::exception_ptr failure_;
  absl::FixedArray<Slice, 8> slices_;
};

std::optional<Claims::Range> Claims::Next() { return loop_.Claim(seat_); }

Team::Team(int threads, std::function<void()> start_helper)
    : threads_(threads),
      start_helper_(std::move(start_helper)),
      posts_(kPostsPerThread * threads) {}

void Team::Share(const Division& division, Work work) {
  if (division.count <= 0) return;
  const Division coarse = Coarsened(division);
  if (meter_of_thread != nullptr) {
    meter_of_thread->Measure(coarse, work);
    return;
  }
  const int32_t pieces = NumPieces(coarse);
  const int seats = std::min(threads_, pieces);
  if (seats > 1) CallForHelp();
  SharedLoop loop(coarse, {0, pieces}, seats, work);
  Post* const post = seats > 1 ? TakePost() : nullptr;
  if (post == nullptr) {
    loop.Work(0);
    return;
  }
  post->loop.store(&loop, std::memory_order_release);
  loop.WorkAndKeepFailure(0);
  // In this order, a visitor is either counted or finds no loop.
  post->loop.store(nullptr);
  for (int64_t spins = 0; post->visitors.load() > 0; ++spins) Backoff::Spin(spins);
  post->is_taken.store(false, std::memory_order_release);
  loop.ThrowIfFailed();
}

Team::Post* Team::TakePost() {
  for (Post& post : posts_) {
    if (!post.is_taken.load(std::memory_order_relaxed) && !post.is_taken.exchange(true)) {
      return &post;
    }
  }
  return nullptr;
}

void Team::CallForHelp() {
  int helpers = helpers_.load(std::memory_order_relaxed);
  while (helpers < threads_ - 1) {
    if (!helpers_.compare_exchange_weak(helpers, helpers + 1)) continue;
    try {
      start_helper_();
    } catch (const std::bad_alloc&) {
      --helpers_;  // The loop is only slower without it.
    }
    return;
  }
}

void Team::Help(absl::FunctionRef<bool()> has_other_work) {
  const TeamClock::time_point start = TeamClock::now();
  TeamClock::time_point last_busy = start;
  for (;; Backoff::Spin(0)) {
    const bool has_worked = VisitPosts();
    const TeamClock::time_point now = TeamClock::now();
    if (has_worked) last_busy = now;
    if (has_other_work() || now - last_busy > kLongestIdleTime || now - start > kLongestStay) break;
  }
  --helpers_;
  // A loop that was posted meanwhile has counted on this helper.
  if (std::ranges::any_of(posts_, [](const Post& post) { return post.loop != nullptr; })) {
    CallForHelp();
  }
}

bool Team::VisitPosts() {
  for (Post& post : posts_) {
    if (post.loop.load(std::memory_order_relaxed) == nullptr) continue;
    ++post.visitors;
    if (SharedLoop* const loop = post.loop.load()) {
      // Each helper calls two more, so that many start in a few steps.
      CallForHelp();
      CallForHelp();
      loop->Join();
      post.loop.store(nullptr, std::memory_order_relaxed);  // Nothing is left for others either.
    }
    --post.visitors;
    return true;
  }
  return false;
}

PieceMeter::PieceMeter() : outer_(std::exchange(meter_of_thread, this)) {}

PieceMeter::~PieceMeter() { meter_of_thread = outer_; }

PieceMeter::Duration PieceMeter::TakeOverlap() {
  return meter_of_thread != nullptr ? std::exchange(meter_of_thread->overlap_, {}) : Duration();
}

// A piece may have loops of its own, whose overlap then shortens it.
void PieceMeter::Measure(const Division& division, Team::Work work) {
  const Duration earlier = overlap_;
  const TeamClock::time_point start = TeamClock::now();
  TeamClock::time_point now = start;
  Duration longest = {};
  for (int32_t piece = 0; piece < NumPieces(division); ++piece) {
    overlap_ = {};
    SharedLoop(division, {piece, piece + 1}, 1, work).Work(0);
    const TeamClock::time_point before = std::exchange(now, TeamClock::now());
    longest = std::max(longest, now - before - overlap_);
  }
  overlap_ = earlier + (now - start) - longest;
}

}  // namespace sluice::internal
