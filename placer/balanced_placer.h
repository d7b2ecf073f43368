// Predicting how long a step takes, and placing nodes so that it takes less.
#pragma once

#include "placer/constraints.h"
#include "placer/costs.h"
#include "placer/simple_placer.h"

namespace sluice::internal {

// Each device runs one node at a time, those on the longest remaining path first, and each as soon
// as its inputs have arrived.
double PredictStepSeconds(const Constraints& constraints, const Costs& costs,
                          const Placement& placement);

// Takes the nodes in that order, and puts each where it would finish soonest. Variables stay where
// `simple` has them, since a later run may tie them to nodes that this one does not see. Returns
// `simple` if that is predicted to be no slower.
Placement PlaceBalanced(const Constraints& constraints, const Costs& costs,
                        const Placement& simple);

}  // namespace sluice::internal
