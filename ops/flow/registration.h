// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterDataflowOps(OpRegistry& ops);
void RegisterFunctionalOps(OpRegistry& ops);
void RegisterTensorArrayOps(OpRegistry& ops);
void RegisterTensorListOps(OpRegistry& ops);
void RegisterTensorMapOps(OpRegistry& ops);

inline void RegisterFlowOps(OpRegistry& ops) {
  RegisterDataflowOps(ops);
  RegisterFunctionalOps(ops);
  RegisterTensorArrayOps(ops);
  RegisterTensorListOps(ops);
  RegisterTensorMapOps(ops);
}

}  // namespace sluice::internal
