// Looking up the nodes of a GraphDef, for the steps that edit it before it becomes a Graph.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "proto/sluice_graph.pb.h"

namespace sluice::internal {

class NodeIndex {
 public:
  explicit NodeIndex(proto::GraphDef& graph);

  // The node that an input names: "node", "node:1" or "^node". Null if there is none.
  proto::NodeDef* Find(absl::string_view input) const;
  // Null also if the node has another op.
  proto::NodeDef* Find(absl::string_view input, absl::string_view op) const;
  // The nodes that read or wait for `node`.
  absl::Span<const proto::NodeDef* const> ConsumersOf(const proto::NodeDef& node) const;

 private:
  absl::flat_hash_map<std::string, proto::NodeDef*> nodes_;
  absl::flat_hash_map<const proto::NodeDef*, std::vector<const proto::NodeDef*>> consumers_;
};

// An empty value if the node has no such attr.
const proto::AttrValue& AttrOf(const proto::NodeDef& node, const std::string& name);

// Control inputs come last, and are not counted.
int CountDataInputs(const proto::NodeDef& node);

// The name by which nodes share a variable. It is the node's own, unless an attr gives another.
const std::string& SharedNameOf(const proto::NodeDef& variable);

}  // namespace sluice::internal
