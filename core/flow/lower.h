// Spelling out function calls, conditionals and loops as plain nodes and dataflow control.
#pragma once

#include <cstdint>

#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// Gradients pass through a While, but not through the frame that it becomes.
enum class Loops : uint8_t { kKeep, kLower };

// A node that is spelled out becomes an IdentityN of its results, so its tensors keep their names.
// One that cannot be is left with an attr that says why, which is an error if a run needs it.
Graph Lower(Graph graph, const OpRegistry& ops, Loops loops);

}  // namespace sluice::internal
