#include "importers/tensorflow/keras_twins.h"

#include <algorithm>
#include <string>

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/util/message_differencer.h>

#include "importers/tensorflow/node_index.h"

namespace sluice::internal {
namespace {

bool IsUnused(const NodeIndex& index, const proto::NodeDef& node) {
  return index.ConsumersOf(node).empty();
}

// TensorFlow puts a few nodes in the scope of each variable, whether or not anything uses them.
bool IsIdleHelper(const NodeIndex& index, const proto::NodeDef& node,
                  const proto::NodeDef& variable) {
  return node.name().starts_with(variable.name() + "/") && IsUnused(index, node);
}

// The variable that `variable` is initialised from, or null. TensorFlow 2 exports its own variables
// without initialisers, so only one that was made during the export has any.
const proto::NodeDef* OriginalOf(const NodeIndex& index, const proto::NodeDef& variable) {
  const proto::NodeDef* assign = index.Find(variable.name() + "/Assign", "AssignVariableOp");
  if (assign == nullptr || assign->input_size() != 2 || assign->input(0) != variable.name()) {
    return nullptr;
  }
  const proto::NodeDef* read = index.Find(assign->input(1), "ReadVariableOp");
  if (read == nullptr || read->input_size() != 1) return nullptr;
  const proto::NodeDef* original = index.Find(read->input(0), "VarHandleOp");
  const auto agrees = [&](const char* attr) {
    return google::protobuf::util::MessageDifferencer::Equals(AttrOf(variable, attr),
                                                              AttrOf(*original, attr));
  };
  return original != nullptr && agrees("dtype") && agrees("shape") && agrees("container") ? original
                                                                                          : nullptr;
}

// Turns the assignments to the arguments at `positions` into nodes that do nothing.
void SkipAssignments(const std::vector<int>& positions, proto::FunctionDef& function) {
  absl::flat_hash_set<std::string> skipped;
  for (const int position : positions) {
    if (position >= function.signature().input_arg_size()) continue;
    skipped.insert(function.signature().input_arg(position).name());
  }
  for (proto::NodeDef& node : *function.mutable_node_def()) {
    if (node.op() != "AssignVariableOp" || node.input().empty()) continue;
    if (!skipped.contains(node.input(0))) continue;
    node.set_op("NoOp");
    node.clear_input();
    node.clear_attr();
  }
}

void ShareTwins(const NodeIndex& index, proto::MetaGraphDef& meta) {
  const proto::NodeDef* save = index.Find(meta.saver_def().save_tensor_name());
  const proto::NodeDef* restore = index.Find(meta.saver_def().restore_op_name());
  if (restore == nullptr) return;
  std::vector<int> restored_twice;
  for (int i = 0; i < CountDataInputs(*restore); ++i) {
    proto::NodeDef* twin = index.Find(restore->input(i), "VarHandleOp");
    const proto::NodeDef* original = twin == nullptr ? nullptr : OriginalOf(index, *twin);
    const auto is_upkeep = [&](const proto::NodeDef* node) {
      return node == save || node == restore || IsIdleHelper(index, *node, *twin);
    };
    if (original == nullptr || !std::ranges::all_of(index.ConsumersOf(*twin), is_upkeep)) continue;
    (*twin->mutable_attr())["shared_name"].set_s(SharedNameOf(*original));
    if (std::ranges::count(index.ConsumersOf(*original), restore) > 0) restored_twice.push_back(i);
  }
  // Where a checkpoint has two values for a weight, the original's counts, as it does for the
  // signatures in TensorFlow's graph. To assign both would leave that to chance.
  const std::string& restorer = AttrOf(*restore, "f").func().name();
  for (auto& function : *meta.mutable_graph_def()->mutable_library()->mutable_function()) {
    if (function.signature().name() == restorer) SkipAssignments(restored_twice, function);
  }
}

void DropLeftovers(const NodeIndex& index, proto::GraphDef& graph) {
  absl::flat_hash_set<std::string> dropped;
  for (const proto::NodeDef& node : graph.node()) {
    const auto consumers = index.ConsumersOf(node);
    if (node.op() == "VarHandleOp" && consumers.size() == 1 &&
        consumers[0]->name() == node.name() + "/Read/ReadVariableOp" &&
        IsUnused(index, *consumers[0])) {
      dropped.insert({node.name(), consumers[0]->name()});
    }
  }
  auto& nodes = *graph.mutable_node();
  const auto is_dropped = [&](const proto::NodeDef& node) { return dropped.contains(node.name()); };
  nodes.erase(std::ranges::remove_if(nodes, is_dropped).begin(), nodes.end());
}

}  // namespace

void MergeKerasTwins(proto::MetaGraphDef& meta) {
  // In TensorFlow 1, a variable that is initialised from another goes its own way.
  if (!meta.has_object_graph_def()) return;
  const NodeIndex index(*meta.mutable_graph_def());
  ShareTwins(index, meta);
  DropLeftovers(index, *meta.mutable_graph_def());
}

}  // namespace sluice::internal
