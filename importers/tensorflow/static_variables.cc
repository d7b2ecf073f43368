#include "importers/tensorflow/static_variables.h"

#include <algorithm>
#include <string>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "core/graph/annotations.h"
#include "core/registry/op_traits.h"
#include "importers/proto_format.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {
namespace {

using NodeSet = absl::flat_hash_set<const proto::NodeDef*>;

NodeSet VariablesInCollection(const proto::MetaGraphDef& meta, const NodeIndex& index,
                              const std::string& name) {
  NodeSet variables;
  const auto found = meta.collection_def().find(name);
  if (found == meta.collection_def().end()) return variables;
  for (const std::string& node : found->second.node_list().value()) {
    variables.insert(index.Find(node));
  }
  for (const std::string& bytes : found->second.bytes_list().value()) {
    proto::VariableDef def;
    if (ParseBinary(bytes, def)) variables.insert(index.Find(def.variable_name()));
  }
  return variables;
}

// A variable that no collection has was added to the graph later, and so is trainable.
NodeSet StaticByCollections(const proto::MetaGraphDef& meta, const NodeIndex& index) {
  NodeSet fixed = VariablesInCollection(meta, index, "variables");
  fixed.merge(VariablesInCollection(meta, index, "local_variables"));
  for (const proto::NodeDef* node : VariablesInCollection(meta, index, "trainable_variables")) {
    fixed.erase(node);
  }
  return fixed;
}

// The numbers of the items of the list that `owner` has under `name`, if it has one.
std::optional<absl::flat_hash_set<int>> ItemsOfList(const proto::SavedObjectGraph& objects,
                                                    const proto::SavedObject& owner,
                                                    absl::string_view name) {
  for (const auto& list : owner.children()) {
    if (list.local_name() != name) continue;
    absl::flat_hash_set<int> items;
    for (const auto& item : ObjectAt(objects, list.node_id()).children()) {
      items.insert(item.node_id());
    }
    return items;
  }
  return std::nullopt;
}

NodeSet StaticByObjects(const proto::SavedObjectGraph& objects, const ObjectNodes& nodes) {
  NodeSet fixed;
  for (const auto& [id, node] : nodes) {
    const proto::SavedObject& object = ObjectAt(objects, id);
    if (object.has_variable() && !object.variable().trainable()) fixed.insert(node);
  }
  // The variables of a frozen Keras layer still say that they are trainable. Only the lists of the
  // layer and of the model say otherwise.
  for (const proto::SavedObject& owner : objects.nodes()) {
    const auto all = ItemsOfList(objects, owner, "variables");
    const auto trainable = ItemsOfList(objects, owner, "trainable_variables");
    if (!all || !trainable) continue;
    for (const int id : *all) {
      if (!trainable->contains(id) && nodes.contains(id)) fixed.insert(nodes.at(id));
    }
  }
  return fixed;
}

std::pair<std::string, std::string> ContainerAndNameOf(const proto::NodeDef& variable) {
  return {AttrOf(variable, "container").s(), SharedNameOf(variable)};
}

}  // namespace

void MarkStaticVariables(proto::MetaGraphDef& meta, const NodeIndex& index,
                         const ObjectNodes& object_nodes) {
  absl::flat_hash_set<std::pair<std::string, std::string>> fixed;
  for (const proto::NodeDef* node : meta.has_object_graph_def()
                                        ? StaticByObjects(meta.object_graph_def(), object_nodes)
                                        : StaticByCollections(meta, index)) {
    if (node != nullptr) fixed.insert(ContainerAndNameOf(*node));
  }
  const NodeSet local = VariablesInCollection(meta, index, "local_variables");
  for (proto::NodeDef& node : *meta.mutable_graph_def()->mutable_node()) {
    if (local.contains(&node)) (*node.mutable_attr())[annotation::kIsLocal].set_b(true);
    if (TraitsOf(GlobalOps(), node.op()).declares_variable() &&
        fixed.contains(ContainerAndNameOf(node))) {
      (*node.mutable_attr())[annotation::kIsStatic].set_b(true);
    }
  }
}

}  // namespace sluice::internal
