#include "importers/tensorflow/frozen_updates.h"

#include <absl/container/flat_hash_map.h>

#include "core/graph/graph_access.h"

namespace sluice::internal {
namespace {

// The op that does to a value what `op` does to a reference, or null.
const char* OpOnValuesFor(const std::string& op) {
  if (op == "AssignAdd") return "Add";
  if (op == "AssignSub") return "Sub";
  if (op == "RefEnter") return "Enter";
  if (op == "RefIdentity") return "Identity";
  return op == "RefSwitch" ? "Switch" : nullptr;
}

// A constant that was never a variable has no such reader, and to update it is a mistake.
bool IsFrozenVariable(const Graph& graph, const Node& node) {
  return node.op == "Const" && graph.Find(node.name + "/read") != nullptr;
}

void UseValue(Node& node) {
  node.op = OpOnValuesFor(node.op);
  Attrs kept;
  for (const auto& [name, value] : node.attrs) {
    if (name != "use_locking") kept.Set(name, value);
  }
  node.attrs = std::move(kept);
}

}  // namespace

void DisarmFrozenUpdates(Graph& graph) {
  absl::flat_hash_map<std::string, std::vector<int>> takers;  // Of each node's reference.
  for (int id = 0; const Node& node : graph.nodes()) {
    if (OpOnValuesFor(node.op) != nullptr && !node.inputs.empty()) {
      takers[node.inputs[0].node].push_back(id);
    }
    ++id;
  }
  std::vector<std::string> values;
  for (const auto& [name, ids] : takers) {
    const Node* const source = graph.Find(name);
    if (source != nullptr && IsFrozenVariable(graph, *source)) values.push_back(name);
  }
  while (!values.empty()) {
    const std::vector<int> ids = std::move(takers[values.back()]);
    values.pop_back();
    for (const int id : ids) {
      UseValue(GraphAccess::NodeToChange(graph, id));
      values.push_back(graph.nodes()[id].name);
    }
  }
}

}  // namespace sluice::internal
