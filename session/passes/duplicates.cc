#include <string>

#include <absl/hash/hash.h>

#include "session/passes/keys.h"
#include "session/passes/passes.h"

namespace sluice::internal {

int MergeDuplicates::FirstLike(const GraphEditor& graph, int id) const {
  const TypedNode& node = graph[id];
  const std::string computation = ComputationOf(node);
  if (computation.empty()) return id;
  const size_t hash = absl::HashOf(computation, graph.device(id), node.inputs, node.control_inputs);
  const int first = first_by_hash_.try_emplace(hash, id).first->second;
  const bool is_twin = first != id && graph.device(first) == graph.device(id) &&
                       graph[first].inputs == node.inputs &&
                       graph[first].control_inputs == node.control_inputs &&
                       ComputationOf(graph[first]) == computation;
  return is_twin ? first : id;
}

void MergeDuplicates::operator()(GraphEditor& graph, int id) const {
  TypedNode& node = graph[id];
  // A constant is merged when it is used, since many are only steps on the way to another.
  for (Endpoint& input : node.inputs) {
    if (graph.op(input.node) == "Const") input.node = FirstLike(graph, input.node);
  }
  if (!graph.is_pure(id) || node.num_outputs() == 0 || IsTransfer(node) ||
      node.op->traits.is_identity || graph.op(id) == "Const") {
    return;
  }
  const int first = FirstLike(graph, id);
  if (first == id) return;
  GraphEditor::Inputs outputs;
  for (int i = 0; i < node.num_outputs(); ++i) outputs.push_back({first, i});
  node.control_inputs.clear();  // The first waits for them.
  graph.ReplaceByIdentity(id, outputs);
}

}  // namespace sluice::internal
