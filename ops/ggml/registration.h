// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterGatedOps(OpRegistry& ops);
void RegisterNormOps(OpRegistry& ops);
void RegisterPlaneOps(OpRegistry& ops);
void RegisterRangeOps(OpRegistry& ops);
void RegisterRowOps(OpRegistry& ops);
void RegisterStateSpaceOps(OpRegistry& ops);

inline void RegisterGgmlOps(OpRegistry& ops) {
  RegisterGatedOps(ops);
  RegisterNormOps(ops);
  RegisterPlaneOps(ops);
  RegisterRangeOps(ops);
  RegisterRowOps(ops);
  RegisterStateSpaceOps(ops);
}

}  // namespace sluice::internal
