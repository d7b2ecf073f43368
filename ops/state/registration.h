// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterApplyOps(OpRegistry& ops);
void RegisterAssignOps(OpRegistry& ops);
void RegisterSaverOps(OpRegistry& ops);
void RegisterVariableOps(OpRegistry& ops);

inline void RegisterStateOps(OpRegistry& ops) {
  RegisterApplyOps(ops);
  RegisterAssignOps(ops);
  RegisterSaverOps(ops);
  RegisterVariableOps(ops);
}

}  // namespace sluice::internal
