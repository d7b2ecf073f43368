// Keras 3 exports one weight as up to three variables:
//
//   the original  is what the signatures read. model.export() saves it under "_all_variables/".
//   its twin      is initialised from the original, and only the saver uses it. It is saved under
//                 the name of Keras's own object, which is what tf.saved_model.load restores.
//   a leftover    of an earlier pass of the exporter. Nothing saves it, and nothing reads it.
#pragma once

#include "proto/sluice_model.pb.h"

namespace sluice::internal {

// Makes each twin one variable with its original, so that a checkpoint has the trained value under
// both names, and drops the leftovers.
void MergeKerasTwins(proto::MetaGraphDef& meta);

}  // namespace sluice::internal
