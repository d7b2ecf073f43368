// Treating the variables that a run only reads as constants, for as long as nothing changes them.
#pragma once

#include <memory>
#include <string>

#include <absl/container/flat_hash_map.h>

#include "core/state/variable_store.h"
#include "session/passes/graph_editor.h"

namespace sluice::internal {

// By the name of a node that declares it.
using VariablesByNode = absl::flat_hash_map<std::string, std::shared_ptr<VariableState>>;

// Those that `graph` reads whole, and does nothing else with.
VariablesByNode FindReadOnlyVariables(const TypedGraph& graph, VariableStore& store);

// Puts their present values in the place of the reads. One that has no value is left to fail.
void FoldVariables(GraphEditor& graph, const VariablesByNode& variables);

}  // namespace sluice::internal
