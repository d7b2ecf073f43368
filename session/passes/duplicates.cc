#include <absl/strings/str_cat.h>

#include "core/tensor/element_types.h"
#include "core/wire/graph_def.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// Larger constants are weights, which are seldom equal and slow to compare.
constexpr size_t kMostBytesCompared = 256;

// Equal for nodes that must give equal outputs; empty for one that is to be left alone.
std::string KeyOf(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  std::string key = absl::StrCat(node.op->name, " ", graph.device(id));
  for (const Endpoint input : node.inputs) absl::StrAppend(&key, " ", input.node, ":", input.index);
  for (const int input : node.control_inputs) absl::StrAppend(&key, " ^", input);
  for (const AttrDef& def : node.op->attrs) {
    const AttrValue& value = *node.attrs.Find(def.name);
    if (const auto* tensor = value.get_if<Tensor>();
        tensor != nullptr && tensor->byte_size() > kMostBytesCompared) {
      return "";
    }
    const std::string bytes = EncodeAttr(value).SerializeAsString();
    absl::StrAppend(&key, ";", bytes.size(), ";", bytes);
  }
  return key;
}

}  // namespace

void MergeDuplicates::operator()(GraphEditor& graph, int id) const {
  TypedNode& node = graph[id];
  if (!IsPure(node) || node.num_outputs() == 0 || node.op->name.starts_with("Identity")) return;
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
