#include "importers/tensorflow/object_nodes.h"

#include <absl/strings/match.h>

#include "importers/proto_format.h"

namespace sluice::internal {
namespace {

// The saver writes this constant into each checkpoint. It numbers objects as the SavedModel does,
// and it names the node of each variable. The names in the SavedModel's own list need not be
// unique.
proto::TrackableObjectGraph CheckpointObjectsIn(const proto::GraphDef& graph) {
  for (const proto::NodeDef& node : graph.node()) {
    const auto& texts = AttrOf(node, "value").tensor().string_val();
    proto::TrackableObjectGraph objects;
    if (texts.size() == 1 && absl::StrContains(texts[0], "/.ATTRIBUTES/") &&
        ParseBinary(texts[0], objects) && !objects.nodes().empty()) {
      return objects;
    }
  }
  return {};
}

}  // namespace

const proto::SavedObject& ObjectAt(const proto::SavedObjectGraph& objects, int id) {
  return id >= 0 && id < objects.nodes_size() ? objects.nodes(id)
                                              : proto::SavedObject::default_instance();
}

ObjectNodes FindObjectNodes(const proto::MetaGraphDef& meta, const NodeIndex& index) {
  const proto::SavedObjectGraph& objects = meta.object_graph_def();
  ObjectNodes nodes;
  const auto note = [&](int id, const proto::NodeDef* node) {
    if (node != nullptr) nodes[id] = node;
  };
  const proto::TrackableObjectGraph saved = CheckpointObjectsIn(meta.graph_def());
  for (int id = 0; id < objects.nodes_size(); ++id) {
    note(id, index.Find(objects.nodes(id).constant().operation(), "Const"));
    if (id >= saved.nodes_size() || !objects.nodes(id).has_variable()) continue;
    for (const auto& tensor : saved.nodes(id).attributes()) {
      note(id, index.Find(tensor.full_name(), "VarHandleOp"));
    }
  }
  // The last inputs of a signature's call are the objects that its function captured. That also
  // finds the variables that a checkpoint has under the name of a larger whole.
  for (const proto::NodeDef& call : meta.graph_def().node()) {
    const auto function = objects.concrete_functions().find(AttrOf(call, "f").func().name());
    if (function == objects.concrete_functions().end()) continue;
    int position = CountDataInputs(call) - function->second.bound_inputs_size();
    if (position < 0) continue;
    for (const int id : function->second.bound_inputs()) {
      note(id, index.Find(call.input(position++), "VarHandleOp"));
    }
  }
  return nodes;
}

}  // namespace sluice::internal
