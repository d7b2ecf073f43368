#include "session/saving/variable_owners.h"

#include "core/graph/graph_access.h"

namespace sluice::internal {
namespace {

// A call's arguments and results pass through one such node, whoever holds each.
bool IsBundle(const Node& node) { return node.op == "IdentityN"; }

}  // namespace

std::string SourceOf(const Graph& graph, TensorName tensor) {
  for (const Node* node = graph.Find(tensor.node);
       IsBundle(*node) && tensor.index < std::ssize(node->inputs); node = graph.Find(tensor.node)) {
    tensor = node->inputs[tensor.index];
  }
  return tensor.node;
}

absl::StatusOr<VariableOwners> VariableOwners::Of(SessionState& session) {
  VariableOwners owners;
  if (!session.is_spread()) return owners;
  owners.rank_ = session.membership()->cluster().rank();
  const Graph& graph = session.graph();

  Request variables;
  for (const Node& node : graph.nodes()) {
    const OpTraits op = TraitsOf(session.ops(), node.op);
    if (op.declares_variable() || op.state == StateRole::kDeclaresMutableTable) {
      variables.targets.push_back(node.name);
    }
  }
  if (variables.targets.empty()) return owners;
  SLUICE_RETURN_IF_ERROR(session.Compile(variables));
  for (const std::string& name : variables.targets) owners.ranks_[name] = session.RankOf(name);

  const auto& saver = GraphAccess::Model(graph).saver;
  std::vector<int> roots;
  for (const std::string& name : {saver.save_tensor, saver.restore_node}) {
    if (const auto root = graph.IndexOf(TensorName::Parse(name).node)) roots.push_back(*root);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<LinkedNode> needed, Prune(graph, roots));
  for (const LinkedNode& linked : needed) {
    const Node& node = graph.nodes()[linked.index];
    if (node.inputs.empty() || IsBundle(node)) continue;
    const int rank = owners.RankOf(SourceOf(graph, node.inputs[0]), kNobody);
    if (rank != kNobody) owners.ranks_.emplace(node.name, rank);
  }
  return owners;
}

}  // namespace sluice::internal
