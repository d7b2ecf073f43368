#include "session/cluster/holdings.h"

#include "core/graph/graph_access.h"

namespace sluice::internal {

absl::StatusOr<Holdings> Holdings::Of(SessionState& session) {
  Holdings holdings;
  if (!session.is_spread()) return holdings;
  holdings.rank_ = session.membership()->cluster().rank();
  const Graph& graph = session.graph();

  Request variables;
  for (const Node& node : graph.nodes()) {
    if (VariableState::KindDeclaredBy(node.op) || node.op.starts_with("MutableHashTable")) {
      variables.targets.push_back(node.name);
    }
  }
  if (variables.targets.empty()) return holdings;
  SLUICE_RETURN_IF_ERROR(session.Compile(variables));
  for (const std::string& name : variables.targets) holdings.ranks_[name] = session.RankOf(name);

  const auto& saver = GraphAccess::Model(graph).saver;
  std::vector<int> roots;
  for (const std::string& name : {saver.save_tensor, saver.restore_node}) {
    if (const auto root = graph.IndexOf(TensorName::Parse(name).node)) roots.push_back(*root);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph, roots));
  for (const LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    const int rank = node.inputs.empty() ? kNobody : holdings.RankOf(node.inputs[0].node, kNobody);
    if (rank != kNobody) holdings.ranks_.emplace(node.name, rank);
  }
  return holdings;
}

}  // namespace sluice::internal
