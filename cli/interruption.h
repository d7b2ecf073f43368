// Ctrl-C during `run` and `bench`.
#pragma once

#include <absl/status/status.h>

#include "core/threads/run_limits.h"

namespace sluice::internal::cli {

constexpr int kInterrupted = 130;  // The exit code, as shells have it.

// While one lives, SIGINT cancels a session's runs. What does not heed that, such as a wait for
// another rank, has a second before the process ends anyway.
class Interruption {
 public:
  explicit Interruption(Limits& limits);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // For between runs, where a signal finds none to cancel.
  static absl::Status Check();

 private:
  void (*earlier_handler_)(int);
};

}  // namespace sluice::internal::cli
