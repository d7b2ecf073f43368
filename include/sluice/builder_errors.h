// Going on after a builder's error, as an interactive program must.
#pragma once

#include <absl/status/status.h>

#include "sluice/graph_builder.h"

namespace sluice {

// Returns the builder's status, and clears it. The node that was refused is not in the graph, and
// what the call that failed has returned stays invalid.
absl::Status TakeError(const GraphBuilder& graph);

}  // namespace sluice
