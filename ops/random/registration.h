// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBasicRandomOps(OpRegistry& ops);
void RegisterCandidateOps(OpRegistry& ops);
void RegisterDistributionOps(OpRegistry& ops);

inline void RegisterRandomOps(OpRegistry& ops) {
  RegisterBasicRandomOps(ops);
  RegisterCandidateOps(ops);
  RegisterDistributionOps(ops);
}

}  // namespace sluice::internal
