// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterDatasetOps(OpRegistry& ops);
void RegisterIteratorOps(OpRegistry& ops);
void RegisterQueueOps(OpRegistry& ops);
void RegisterSummaryOps(OpRegistry& ops);
void RegisterWordOps(OpRegistry& ops);

inline void RegisterDataOps(OpRegistry& ops) {
  RegisterDatasetOps(ops);
  RegisterIteratorOps(ops);
  RegisterQueueOps(ops);
  RegisterSummaryOps(ops);
  RegisterWordOps(ops);
}

}  // namespace sluice::internal
