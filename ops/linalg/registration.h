// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBandedOps(OpRegistry& ops);
void RegisterDecompositionOps(OpRegistry& ops);
void RegisterDiagonalOps(OpRegistry& ops);
void RegisterEinsumOps(OpRegistry& ops);
void RegisterSolveOps(OpRegistry& ops);

inline void RegisterLinalgOps(OpRegistry& ops) {
  RegisterBandedOps(ops);
  RegisterDecompositionOps(ops);
  RegisterDiagonalOps(ops);
  RegisterEinsumOps(ops);
  RegisterSolveOps(ops);
}

}  // namespace sluice::internal
