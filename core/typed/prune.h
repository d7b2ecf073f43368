// Finding the nodes that a run needs, and an order to take them in.
#pragma once

#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/node_numbers.h"
#include "core/typed/typed_graph.h"
#include "sluice/graph.h"

namespace sluice::internal {

// A node of a Graph, with its inputs looked up. All numbers are positions in that Graph.
struct LinkedNode {
  int index;
  Endpoints inputs;
  absl::InlinedVector<int, 2> control_inputs;
  std::vector<BackEdge> back_edges;
};

// Some roots and all that they depend on. It must not outlive its graph.
class NeededNodes {
 public:
  // The search stops at `fed` tensors. Fails on an input that names no node, and on a cycle that is
  // not a loop.
  static absl::StatusOr<NeededNodes> Find(const Graph& graph, absl::Span<const int> roots,
                                          absl::Span<const Endpoint> fed = {});

  // Each comes after its inputs. The order is that of TensorFlow's placement logs: nodes are taken
  // from a stack of those whose inputs are done, which is filled in file order.
  absl::Span<const int> in_order() const { return nodes_; }
  LinkedNode Link(int index) const;

 private:
  NeededNodes(const Graph& graph, absl::Span<const Endpoint> fed);

  absl::Status Collect(absl::Span<const int> roots);
  absl::Status LookUpInputs(const Node& node);
  absl::Status Sort();
  bool IsReplacedByFeed(int index) const;
  bool IsBackEdge(Endpoint source, const Node& consumer) const;
  template <typename Visit>
  void ForEachDependency(const LinkedNode& node, const Visit& visit) const;
  absl::Status DescribeCycle(const NodeNumbers& waiting_for) const;

  const Graph* graph_;
  absl::flat_hash_set<Endpoint> fed_;
  std::vector<int> nodes_;
  // For one node after another, the nodes that its inputs and then its control inputs name.
  std::vector<int> producers_;
  NodeNumbers first_producer_;  // In producers_, for each needed node.
};

// The needed nodes in order, all linked.
absl::StatusOr<std::vector<LinkedNode>> Prune(const Graph& graph, absl::Span<const int> roots,
                                              absl::Span<const Endpoint> fed = {});

// The position of a node. The error says what it was wanted for, such as "fetch".
absl::StatusOr<int> FindNode(const Graph& graph, absl::string_view name, absl::string_view purpose);

}  // namespace sluice::internal
