// Keys that are equal for equal computations.
#pragma once

#include <cstddef>
#include <string>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

// Larger constants are weights, which are seldom equal and slow to compare.
inline constexpr size_t kMostBytesInAKey = 256;

void AppendToKey(const AttrValue& value, std::string& key);

// The op and the attrs of a node. Empty if one of those is a larger constant.
std::string ComputationOf(const TypedNode& node);

}  // namespace sluice::internal
