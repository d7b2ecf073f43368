// The gradient functions that TensorFlow saves for tf.custom_gradient and gradient_override_map.
#pragma once

#include "importers/tensorflow/object_nodes.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

// Notes on each node that has such a gradient how to call its function, or why that cannot be done.
// Only the object graph says what a function captures and which inputs get no gradient, so a plain
// GraphDef, which has none, allows only the simplest functions.
void LinkSavedGradients(proto::GraphDef& graph, const proto::SavedObjectGraph& objects = {},
                        const ObjectNodes& object_nodes = {});

}  // namespace sluice::internal
