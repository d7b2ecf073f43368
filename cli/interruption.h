// Ctrl-C, SIGTERM and SIGHUP during `run` and `bench`.
#pragma once

#include <array>
#include <chrono>
#include <functional>

#include <absl/status/status.h>

namespace sluice::cli {

// While one lives, these signals cancel the run that is under way. What does not heed that, such as
// a wait for another rank, has a second before the process ends anyway.
class Interruption {
 public:
  // A signal handler calls `cancel`.
  explicit Interruption(std::function<void()> cancel);
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  // From now on, a signal gives the work at hand this long to end by itself.
  static void SetPatience(std::chrono::seconds patience);
  // From now on, a signal is only noted, until SetPatience is called again.
  static void Postpone();

  // An error once a signal has come.
  static absl::Status Check();
  // 128 and the number of the signal, as shells have it.
  static int ExitCode();

 private:
  std::function<void()> cancel_;
  std::array<void (*)(int), 3> earlier_handlers_;
};

}  // namespace sluice::cli
