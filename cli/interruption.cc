#include "cli/interruption.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <tuple>

namespace sluice::internal::cli {
namespace {

constinit std::atomic<Limits*> limits_to_cancel = nullptr;
constinit std::atomic<bool> was_interrupted = false;

void StopWaiting(int /*signal*/) {
  constexpr absl::string_view kMessage = "sluice: cancelled, without waiting for the run to end\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(kInterrupted);
}

void CancelRuns(int /*signal*/) {
  if (!was_interrupted.exchange(true)) {
    static_cast<void>(std::signal(SIGALRM, StopWaiting));
    alarm(1);
  }
  if (Limits* const limits = limits_to_cancel) limits->Cancel();
}

}  // namespace

Interruption::Interruption(Limits& limits) : earlier_handler_(std::signal(SIGINT, SIG_IGN)) {
  limits_to_cancel = &limits;
  // A script's background jobs are meant to ignore it.
  if (earlier_handler_ != SIG_IGN) static_cast<void>(std::signal(SIGINT, CancelRuns));
}

Interruption::~Interruption() {
  static_cast<void>(std::signal(SIGINT, earlier_handler_));
  limits_to_cancel = nullptr;
}

absl::Status Interruption::Check() {
  return was_interrupted ? absl::CancelledError("the run was cancelled") : absl::OkStatus();
}

}  // namespace sluice::internal::cli
