// A GraphDef on its way to a Graph. Its nodes are no longer messages, since a message with a map
// for each would take most of the time and the memory of loading a large graph.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>

#include "proto/sluice_graph.pb.h"
#include "sluice/graph.h"

namespace sluice::internal {

using AttrMap = google::protobuf::Map<std::string, proto::AttrValue>;

struct SplitGraph {
  static SplitGraph Of(proto::GraphDef def);
  // Reads the binary form, in which nodes whose attrs have the same bytes share one map. Nothing if
  // it is no GraphDef.
  static std::optional<SplitGraph> Parse(absl::string_view content);

  std::vector<Node> nodes;       // Without their attrs.
  std::vector<int> attr_map_of;  // For each node.
  std::deque<AttrMap> attr_maps;
  // By name, the fields that a Node does not have, serialised.
  absl::flat_hash_map<std::string, std::string> node_remainders;
  proto::GraphDef rest;  // It has no nodes.
};

// Leaves out the attrs.
Node BareNodeOf(const proto::NodeDef& def);

}  // namespace sluice::internal
