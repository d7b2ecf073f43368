// TensorFlow 1's freezing makes a Const of each variable, but leaves the nodes that move a batch
// norm's statistics wherever an output waits for them. TensorFlow itself refuses such a graph.
#pragma once

#include "sluice/graph.h"

namespace sluice::internal {

// Has each AssignAdd and AssignSub of a frozen variable give the same value without storing it.
void DisarmFrozenUpdates(Graph& graph);

}  // namespace sluice::internal
