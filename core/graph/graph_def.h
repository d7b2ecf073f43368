// A Graph to and from its GraphDef form.
#pragma once

#include <absl/status/statusor.h>

#include "proto/sluice_graph.pb.h"
#include "sluice/graph.h"

namespace sluice::internal {

class GraphDefCodec {
 public:
  // Takes the GraphDef apart as it goes, so that large constants are not held twice.
  static absl::StatusOr<Graph> Decode(proto::GraphDef def);
  static proto::GraphDef Encode(const Graph& graph);
};

}  // namespace sluice::internal
