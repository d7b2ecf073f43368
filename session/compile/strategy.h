// What a session's options mean to the placer.
#pragma once

#include <string>

#include <absl/status/status.h>

#include "placer/costs.h"
#include "placer/simple_placer.h"
#include "sluice/session.h"

namespace sluice::internal {

// What stands behind MeasuredCosts.
struct TracedCosts {
  std::string file;
  Measurements measurements;
};

const Measurements& MeasurementsIn(const MeasuredCosts& costs);
// Fails if they come from a trace that has no node of `graph`.
absl::Status CheckCostsAreOf(const Graph& graph, const MeasuredCosts& costs);

ConstraintOptions RulesOf(const SessionOptions& options);
Placement PlaceBy(const PlacerOptions& options, const Constraints& constraints);

}  // namespace sluice::internal
