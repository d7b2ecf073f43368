// The parts of a Graph that are not public.
#pragma once

#include "core/graph/model_info.h"
#include "sluice/graph.h"

namespace sluice::internal {

class GraphAccess {
 public:
  static auto& Functions(auto& graph) { return graph.functions_; }
  static auto& Remainder(auto& graph) { return graph.graph_remainder_; }
  static auto& NodeRemainders(auto& graph) { return graph.node_remainders_; }

  static const ModelInfo& Model(const Graph& graph) {
    static const ModelInfo& none = *new ModelInfo;
    return graph.model_ != nullptr ? *graph.model_ : none;
  }
  static void SetModel(Graph& graph, ModelInfo model) {
    graph.model_ = std::make_shared<const ModelInfo>(std::move(model));
  }

  // As if each were added in turn, but without moving them.
  static absl::StatusOr<Graph> FromNodes(std::vector<Node> nodes);

  // Its name must stay as it is.
  static Node& NodeToChange(Graph& graph, int index) { return graph.nodes_[index]; }

  // Leaves the rest, for a pass to add its own nodes to.
  static std::vector<Node> TakeNodes(Graph& graph) {
    graph.index_by_key_.clear();
    return std::exchange(graph.nodes_, {});
  }
};

}  // namespace sluice::internal
