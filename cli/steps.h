// The steps of `run`.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "cli/job.h"
#include "cli/monitor.h"

namespace sluice::cli {

// How far the steps came.
struct Progress {
  int64_t steps = 0;
  absl::Status end;  // Why they ended early, if they did. The end of the data is no such reason.
  bool is_within_a_step = false;
};

class Steps {
 public:
  // Both must outlive the result.
  static absl::StatusOr<Steps> Compile(Job& job, const RunOptions& options);

  // Opens the event file, if there is to be one, and writes the graph with these other plans.
  absl::Status StartLog(std::vector<Plan> others);
  Progress Take();

 private:
  Steps(Job& job, const RunOptions& options) : job_(job), options_(options) {}

  // Nothing if the data decides.
  std::optional<int64_t> CountWanted() const;
  absl::Status TakeOne(Monitor& monitor, int64_t runs_left, Progress& progress);
  void SaveMeanwhile(Monitor& monitor);

  Job& job_;
  const RunOptions& options_;
  std::optional<Plan> step_;
  std::optional<Plan> step_with_summaries_;
  std::optional<SummaryWriter> writer_;
};

}  // namespace sluice::cli
