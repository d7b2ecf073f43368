// TensorFlow's simple_placer: the first device that a group may go to, with two exceptions.
#pragma once

#include <vector>

#include "placer/constraints.h"
#include "sluice/placer.h"

namespace sluice::internal {

// The choice for each node. The members of a group have the same one.
using Placement = std::vector<Choice>;

// As in TensorFlow, the member of a group that comes first in the file decides for it. `source` is
// the graph that gives that order. Without it, the order is that of the constraints' graph.
Placement PlaceSimply(const Constraints& constraints, Heuristics heuristics = Heuristics::kSameType,
                      const Graph* source = nullptr);

// Whether a node has no data input and one output, which is not a reference.
bool IsGenerator(const TypedNode& node);

}  // namespace sluice::internal
