// Treating the variables that a run only reads as constants, for as long as nothing changes them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/state/variable_store.h"
#include "session/compile/program.h"
#include "session/passes/graph_editor.h"

namespace sluice::internal {

// By the name of a node that declares it.
using VariablesByNode = absl::flat_hash_map<std::string, std::shared_ptr<VariableState>>;

struct VariableUses {
  // Those on CPUs that the graph reads whole, and does nothing else with.
  VariablesByNode read_only;
  // The reference variables that it both reads and writes.
  std::vector<std::shared_ptr<VariableState>> aliased_and_written;
  bool may_change_state = false;  // Of a variable, a table or any other resource.
};

VariableUses FindVariableUses(const PartitionedGraph& graph, absl::Span<const PlacerDevice> devices,
                              VariableStore& store);

// Puts these values in the place of the reads.
void FoldVariables(GraphEditor& graph, const VariableValues& values);

}  // namespace sluice::internal
