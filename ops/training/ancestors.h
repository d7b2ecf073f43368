#pragma once

#include <vector>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// The operations of `last` and all whose data they depend on, each after its inputs.
std::vector<Operation> AncestorsOf(absl::Span<const Output> last);

}  // namespace sluice::internal
