// Between graphs and their form in TensorFlow's messages. A round trip loses no field.
#pragma once

#include <absl/status/statusor.h>

#include "proto/sluice_graph.pb.h"
#include "sluice/graph.h"

namespace sluice::internal {

// Takes the GraphDef apart as it goes, so that large constants are not held twice.
absl::StatusOr<Graph> DecodeGraph(proto::GraphDef def);
proto::GraphDef EncodeGraph(const Graph& graph);

// Moves the fields that a Node has out of `def`.
Node ExtractNode(proto::NodeDef& def);
void EncodeNode(const Node& node, proto::NodeDef& def);

proto::AttrValue EncodeAttr(const AttrValue& value);

}  // namespace sluice::internal
