#include "core/threads/run_limits.h"

#include <utility>

#include <absl/strings/str_format.h>

#include "core/guard.h"

namespace sluice::internal {
namespace {

constinit thread_local const RunLimits* limits_of_thread = nullptr;

}  // namespace

Limits::Limits(int64_t memory_bytes, std::chrono::duration<double> timeout)
    : memory_(MemoryBudget::Of(memory_bytes)), timeout_(timeout) {}

RunLimits::RunLimits(const Limits& limits, Cancellation cancellation)
    : limits_(limits),
      cancellation_(cancellation),
      cancellations_(limits.cancellations_),
      start_(limits.timeout_.count() > 0 ? Clock::now() : Clock::time_point()) {}

const RunLimits* RunLimits::current() { return limits_of_thread; }

RunLimits::Scope::Scope(const RunLimits* limits)
    : outer_(std::exchange(limits_of_thread, limits)),
      memory_(limits != nullptr ? limits->limits_.memory() : nullptr) {}

RunLimits::Scope::~Scope() { limits_of_thread = outer_; }

absl::Status RunLimits::Check() {
  const RunLimits* run = limits_of_thread;
  if (run == nullptr) return absl::OkStatus();
  if (run->limits_.cancellations_.load(std::memory_order_relaxed) != run->cancellations_ &&
      run->cancellation_ == Cancellation::kHeeded) {
    return absl::CancelledError("the run was cancelled");
  }
  const std::chrono::duration<double> timeout = run->limits_.timeout_;
  if (timeout.count() > 0 && Clock::now() - run->start_ > timeout) {
    return absl::DeadlineExceededError(
        absl::StrFormat("the run took longer than its timeout of %g s", timeout.count()));
  }
  return absl::OkStatus();
}

void RunLimits::ThrowIfStopped() {
  if (absl::Status status = Check(); !status.ok()) throw StatusException(std::move(status));
}

}  // namespace sluice::internal
