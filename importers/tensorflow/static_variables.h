// Which of a model's variables are not to be trained.
#pragma once

#include "importers/tensorflow/node_index.h"
#include "importers/tensorflow/object_nodes.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

// Notes on their nodes what the object graph or the collections say, so that it stays with the
// graph in whatever form that is saved.
void MarkStaticVariables(proto::MetaGraphDef& meta, const NodeIndex& index,
                         const ObjectNodes& object_nodes);

}  // namespace sluice::internal
