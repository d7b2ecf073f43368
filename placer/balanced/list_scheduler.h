// A first placement for the balanced strategy to improve on, found in a single pass.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "placer/balanced/choices.h"
#include "placer/costs/costs.h"

namespace sluice::internal {

// Takes the nodes with the longest remaining path first, and gives each the device on which it
// would finish soonest. `fallback` has a legal device for each node.
std::vector<int> ScheduleGreedily(const Choices& choices, const Costs& costs,
                                  absl::Span<const int> fallback);

}  // namespace sluice::internal
