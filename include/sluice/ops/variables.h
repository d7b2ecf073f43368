// Tensors that keep their values from run to run.
#pragma once

#include "sluice/graph_builder.h"

namespace sluice {

// A reference variable, which any op can take as its input. What an op reads shares the variable's
// memory, so it sees an update that is not ordered after it.
Output Variable(const GraphBuilder& graph, const Output& initial_value);

// The handle of a resource variable. ReadVariable gives a snapshot, which no update changes.
Output ResourceVariable(const GraphBuilder& graph, const Output& initial_value);

// The rest take either kind.
Output ReadVariable(const Output& variable);
Operation Assign(const Output& variable, const Operand& value);
Operation AssignAdd(const Output& variable, const Operand& value);
// variable[indices] += updates. An index that is repeated gets each of its updates.
Operation ScatterAdd(const Output& variable, const Operand& indices, const Operand& updates);
Operation ScatterSub(const Output& variable, const Operand& indices, const Operand& updates);

// Runs the initialisers of all variables so far. A graph that will be saved needs this node;
// Session::Create runs a builder's initialisers by itself.
Operation InitializeVariables(const GraphBuilder& graph);

}  // namespace sluice
