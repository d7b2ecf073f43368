// Placing nodes so that a step takes less time, and fits the memory of each device.
#pragma once

#include <vector>

#include "placer/constraints.h"
#include "placer/costs/costs.h"
#include "placer/simple_placer.h"

namespace sluice::internal {

struct BalanceOptions {
  // The most bytes that each device may hold, by its position. 0 or none is no limit.
  std::vector<double> memory_limits = {};
  // Stateful nodes whose devices were chosen ahead, with other runs in mind. They stay there.
  EarlierDevices planned = {};
};

// Searches for the placement whose simulated step is shortest among those that fit, or if none
// fits, for the one that comes closest. It keeps `simple` unless another is clearly better.
Placement PlaceBalanced(const Constraints& constraints, const Costs& costs, const Placement& simple,
                        const BalanceOptions& options = {});

}  // namespace sluice::internal
