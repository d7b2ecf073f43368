// Between graphs and their form in TensorFlow's messages. A round trip loses no field.
#pragma once

#include <absl/status/statusor.h>

#include "core/wire/split_graph.h"
#include "proto/sluice_graph.pb.h"
#include "sluice/graph.h"

namespace sluice::internal {

// Drops each message as it goes, so that large constants are not held twice.
absl::StatusOr<Graph> DecodeGraph(SplitGraph split);
proto::GraphDef EncodeGraph(const Graph& graph);

Node DecodeNode(const proto::NodeDef& def);
void EncodeNode(const Node& node, proto::NodeDef& def);

proto::AttrValue EncodeAttr(const AttrValue& value);

}  // namespace sluice::internal
