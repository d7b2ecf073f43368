// A placement, summed up in tables. Each shows at most `most_rows` rows, the largest first.
#pragma once

#include <string>

#include "inspect/placement/placement_report.h"

namespace sluice::internal {

// The selected nodes on each device, in all and by their outermost scope.
std::string SummarizeScopes(const PlacementReport& report, size_t most_rows);
// Likewise by op, for the nodes whose op is known.
std::string SummarizeOps(const PlacementReport& report, size_t most_rows);

// The edges between devices, and where the report has causes, the crossings and nodes due to each.
std::string SummarizeCrossings(const PlacementReport& report, size_t most_rows,
                               absl::string_view when = "each step");

// The bytes that each task of a cluster sends each other one.
std::string SummarizeTraffic(const PlacementReport& report, size_t most_rows);

// For each device that is known from one of llama.cpp's tables, the ops that it cannot take: those
// that the table refuses, and then those that it does not speak of.
std::string SummarizeFallbacks(const Constraints& constraints, size_t most_rows);

// The predicted step time and traffic of each placement, side by side. Then, for the last of them,
// the time and the peak memory of each device.
struct NamedPlacement {
  std::string strategy;
  const Placement& placement;
};
std::string SummarizePredictions(const Constraints& constraints, const Costs& costs,
                                 absl::Span<const NamedPlacement> placements,
                                 absl::Span<const double> memory_limits);

}  // namespace sluice::internal
