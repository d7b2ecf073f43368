// Sluice takes any name for a node. TensorFlow takes few characters, and no "_" at the start.
#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "sluice/graph.h"

namespace sluice::internal {

using NewNames = std::map<std::string, std::string>;  // By the old ones.

// Renames the nodes that TensorFlow would refuse: "__fc_layer_0__" becomes "fc_layer_0__".
absl::StatusOr<NewNames> RenameForTensorFlow(Graph& graph);

}  // namespace sluice::internal
