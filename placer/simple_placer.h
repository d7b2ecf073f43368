// TensorFlow's simple_placer: the first device that a group may go to, with two exceptions.
#pragma once

#include <cstdint>
#include <vector>

#include "placer/constraints.h"

namespace sluice::internal {

// The choice for each node. The members of a group have the same one.
using Placement = std::vector<Choice>;

// Where the exceptions may take a node: Shape, Size and Rank to their input, and a generator, such
// as Const, to its consumers.
enum class Heuristics : uint8_t {
  kSameType,  // To a device of the type that it would have had.
  kAnyType,   // Off the GPU too, as in later versions of TensorFlow.
};

Placement PlaceSimply(const Constraints& constraints,
                      Heuristics heuristics = Heuristics::kSameType);

// Whether a node has no data input and one output, which is not a reference.
bool IsGenerator(const TypedNode& node);

}  // namespace sluice::internal
