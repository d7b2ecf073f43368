// The link between the Python objects that a SavedModel lists and the nodes of its graph.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "importers/tensorflow/node_index.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

// The node of each variable and constant, by its number in the object graph.
using ObjectNodes = absl::flat_hash_map<int, const proto::NodeDef*>;
ObjectNodes FindObjectNodes(const proto::MetaGraphDef& meta, const NodeIndex& index);

// An empty object if the number is out of range.
const proto::SavedObject& ObjectAt(const proto::SavedObjectGraph& objects, int id);

}  // namespace sluice::internal
