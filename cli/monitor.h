// What `run` shows of its steps: progress on stderr, and events for TensorBoard.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/types/span.h>

#include "sluice/summary.h"

namespace sluice::cli {

class Monitor {
 public:
  struct Options {
    std::vector<std::string> watched;  // The first fetches of a step. Any others are summaries.
    int64_t log_every = 1;
    int64_t steps_before = 0;          // Those of an earlier job.
    std::optional<int64_t> last_step;  // Not known if the data decides.
    bool is_silent = false;            // As all ranks but the first are.
    std::optional<SummaryWriter> writer;
  };

  explicit Monitor(Options options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  // Leaves the last state of a bar on the screen.
  ~Monitor();

  // Steps count from 1.
  bool Logs(int64_t step) const { return step == 1 || step % options_.log_every == 0; }
  absl::Status NoteStep(int64_t step, absl::Span<const Tensor> fetched);
  // Takes the bar off the screen, so that something else can be printed.
  void MakeWay();

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status WriteEvents(absl::Span<const Tensor> summaries) const;
  std::string Describe() const;
  void DrawBar();

  const Options options_;
  const bool draws_bar_;
  const Clock::time_point start_ = Clock::now();
  Clock::time_point next_drawing_;
  bool bar_is_on_screen_ = false;
  int64_t step_ = 0;
  std::vector<double> values_;  // Of the watched tensors, in that step.
};

}  // namespace sluice::cli
