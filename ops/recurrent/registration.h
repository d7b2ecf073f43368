// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBlockCellOps(OpRegistry& ops);
void RegisterCudnnOps(OpRegistry& ops);
void RegisterStateSpaceOps(OpRegistry& ops);

inline void RegisterRecurrentOps(OpRegistry& ops) {
  RegisterBlockCellOps(ops);
  RegisterCudnnOps(ops);
  RegisterStateSpaceOps(ops);
}

}  // namespace sluice::internal
