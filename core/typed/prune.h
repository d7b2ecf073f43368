// Finding the nodes that a run needs, and an order to take them in.
#pragma once

#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "sluice/graph.h"

namespace sluice::internal {

// A node of a Graph, with its inputs looked up. All numbers are positions in that Graph.
struct LinkedNode {
  int index;
  absl::InlinedVector<Endpoint, 3> inputs;
  absl::InlinedVector<int, 2> control_inputs;
  std::vector<BackEdge> back_edges;
};

// Returns `roots` and all that they depend on, each node after its inputs. The search stops at
// `fed` tensors. Fails on an input that names no node, and on a cycle that is not a loop.
//
// The order is that of TensorFlow's placement logs: nodes are taken from a stack of those whose
// inputs are done, which is filled in file order.
absl::StatusOr<std::vector<LinkedNode>> Prune(const Graph& graph, absl::Span<const int> roots,
                                              absl::Span<const Endpoint> fed = {});

// The position of a node. The error says what it was wanted for, such as "fetch".
absl::StatusOr<int> FindNode(const Graph& graph, absl::string_view name, absl::string_view purpose);

}  // namespace sluice::internal
