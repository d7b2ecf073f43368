#pragma once

#include <vector>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// `last` and every operation whose data it depends on, each after its inputs.
std::vector<Operation> AncestorsOf(const Operation& last);

}  // namespace sluice::internal
