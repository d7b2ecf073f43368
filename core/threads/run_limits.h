// What may end a run before its time: a deadline, a cancellation or a lack of memory.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>

#include <absl/status/status.h>

#include "core/memory/memory_budget.h"

namespace sluice::internal {

// Those of a session. Zero is no limit.
class Limits {
 public:
  Limits(int64_t memory_bytes, std::chrono::duration<double> timeout);

  // Ends the runs that have begun. A signal handler may call it.
  void Cancel() { ++cancellations_; }

  MemoryBudget* memory() const { return memory_.get(); }

 private:
  friend class RunLimits;

  const std::shared_ptr<MemoryBudget> memory_;
  const std::chrono::duration<double> timeout_;
  std::atomic<uint64_t> cancellations_ = 0;
};

// Those of one run, which begins when this is made.
class RunLimits {
 public:
  // Holds a thread to limits, or frees it of them if they are null, for as long as it lives.
  class Scope {
   public:
    explicit Scope(const RunLimits* limits);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const RunLimits* const outer_;
    const MemoryBudget::Scope memory_;
  };

  // Saving and restoring must not stop half way for a cancellation that is meant for the runs.
  enum class Cancellation : uint8_t { kHeeded, kIgnored };

  explicit RunLimits(const Limits& limits, Cancellation cancellation = Cancellation::kHeeded);

  static const RunLimits* current();
  // An error if this thread's run should stop.
  static absl::Status Check();
  // For inside a kernel, where no status can be returned. The executor catches it.
  static void ThrowIfStopped();

 private:
  using Clock = std::chrono::steady_clock;

  const Limits& limits_;
  const Cancellation cancellation_;
  const uint64_t cancellations_;  // Before the run.
  const Clock::time_point start_;
};

}  // namespace sluice::internal
