// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterQuantizeOps(OpRegistry& ops);

inline void RegisterQuantizedOps(OpRegistry& ops) { RegisterQuantizeOps(ops); }

}  // namespace sluice::internal
