#include <absl/strings/str_cat.h>

#include "session/passes/keys.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// Equal for nodes that must give equal outputs; empty for one that is to be left alone.
std::string KeyOf(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  std::string key = ComputationOf(node);
  if (key.empty()) return key;
  absl::StrAppend(&key, " ", graph.device(id));
  for (const Endpoint input : node.inputs) absl::StrAppend(&key, " ", input.node, ":", input.index);
  for (const int input : node.control_inputs) absl::StrAppend(&key, " ^", input);
  return key;
}

}  // namespace

void MergeDuplicates::operator()(GraphEditor& graph, int id) const {
  TypedNode& node = graph[id];
  if (!graph.is_pure(id) || node.num_outputs() == 0 || IsTransfer(node) ||
      node.op->traits.is_identity) {
    return;
  }
  const std::string key = KeyOf(graph, id);
  if (key.empty()) return;
  const auto [first, is_new] = first_by_key_.try_emplace(key, id);
  if (is_new) return;
  GraphEditor::Inputs outputs;
  for (int i = 0; i < node.num_outputs(); ++i) outputs.push_back({first->second, i});
  node.control_inputs.clear();  // The first waits for them.
  graph.ReplaceByIdentity(id, outputs);
}

}  // namespace sluice::internal
