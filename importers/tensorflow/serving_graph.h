// Making a SavedModel's graph of any graph, in the layout of TensorFlow 1. That needs no functions
// and no object graph, and every loader of TensorFlow takes it.
#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "proto/sluice_model.pb.h"
#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

struct ServingGraph {
  // What the signatures need, and a saver for its variables and for the contents of its tables.
  // Its nodes have their old names, by which a session knows its state.
  Graph graph;
  proto::MetaGraphDef meta;  // The same, under names that TensorFlow takes.
};

absl::StatusOr<ServingGraph> MakeServingGraph(Graph model,
                                              const std::map<std::string, Signature>& signatures,
                                              const OpRegistry& ops);

}  // namespace sluice::internal
