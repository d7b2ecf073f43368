// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBoxOps(OpRegistry& ops);
void RegisterColorOps(OpRegistry& ops);
void RegisterImageFileOps(OpRegistry& ops);
void RegisterMorphologyOps(OpRegistry& ops);
void RegisterResizeOps(OpRegistry& ops);
void RegisterSpaceOps(OpRegistry& ops);
void RegisterWarpOps(OpRegistry& ops);

inline void RegisterImageOps(OpRegistry& ops) {
  RegisterBoxOps(ops);
  RegisterColorOps(ops);
  RegisterImageFileOps(ops);
  RegisterMorphologyOps(ops);
  RegisterResizeOps(ops);
  RegisterSpaceOps(ops);
  RegisterWarpOps(ops);
}

}  // namespace sluice::internal
