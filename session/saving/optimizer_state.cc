#include "session/saving/optimizer_state.h"

#include <algorithm>
#include <vector>

#include "core/graph/annotations.h"
#include "core/registry/op_def.h"

namespace sluice::internal {
namespace {

bool IsGradient(const ArgDef& input) { return input.name == "grad" || input.name == "delta"; }

bool AppliesAGradient(const OpDef& op) {
  return !op.inputs.empty() && op.inputs.front().name == "var" &&
         std::ranges::any_of(op.inputs, IsGradient);
}

// The nodes of these names, and all that their values come from.
absl::flat_hash_set<std::string> WithSources(const Graph& graph, std::vector<std::string> pending) {
  absl::flat_hash_set<std::string> reached;
  while (!pending.empty()) {
    const Node* const node = graph.Find(pending.back());
    pending.pop_back();
    if (node == nullptr || !reached.insert(node->name).second) continue;
    for (const TensorName& input : node->inputs) pending.push_back(input.node);
  }
  return reached;
}

}  // namespace

absl::flat_hash_set<std::string> FindOptimizerState(const Graph& graph, const OpRegistry& ops) {
  std::vector<std::string> of_the_model;
  std::vector<std::string> of_the_optimizer;
  std::vector<std::string> marked;
  for (const Node& node : graph.nodes()) {
    if (node.attrs.get<bool>(annotation::kIsOptimizerState)) marked.push_back(node.name);
    const OpDef* const op = ops.Find(node.op);
    if (op == nullptr || !AppliesAGradient(*op)) continue;
    for (size_t i = 0; i < std::min(op->inputs.size(), node.inputs.size()); ++i) {
      const bool is_of_the_model =
          i == 0 || IsGradient(op->inputs[i]) || op->inputs[i].name == "indices";
      (is_of_the_model ? of_the_model : of_the_optimizer).push_back(node.inputs[i].node);
    }
  }
  absl::flat_hash_set<std::string> state = WithSources(graph, std::move(of_the_optimizer));
  for (const std::string& name : WithSources(graph, std::move(of_the_model))) state.erase(name);
  state.insert(marked.begin(), marked.end());
  return state;
}

}  // namespace sluice::internal
