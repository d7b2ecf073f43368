// How long the runs of a plan take, and where the time goes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "session/compiled_run.h"

namespace sluice::internal {

struct Profile {
  struct Cost {
    std::string name;
    std::string op = {};  // For a node.
    double calls = 0;     // In a run.
    double seconds = 0;
  };

  double Percentile(double share) const;
  std::string ToText(size_t most_rows) const;
  std::string ToJson() const;

  double first_run_seconds = 0;  // With the optimising.
  std::vector<double> seconds;   // Of each later run, sorted.
  int64_t peak_bytes = 0;        // Of the process.
  // The costliest first.
  std::vector<Cost> ops;
  std::vector<Cost> nodes;
};

// Times `runs` runs, or with 0 as many as fit in about two seconds. It asks `may_go_on` before
// each.
absl::StatusOr<Profile> MeasureProfile(const CompiledRun& run, absl::Span<const Tensor> feeds,
                                       int64_t runs, absl::FunctionRef<absl::Status()> may_go_on);

}  // namespace sluice::internal
