// Telling the variables in which an optimizer keeps its state from the weights of the model.
#pragma once

#include <string>

#include <absl/container/flat_hash_set.h>

#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// The names of such nodes: those that Sluice's optimizers have marked, and those that reach an
// Apply op as a slot or a setting, but neither as the variable that it trains nor in a gradient.
absl::flat_hash_set<std::string> FindOptimizerState(const Graph& graph, const OpRegistry& ops);

}  // namespace sluice::internal
