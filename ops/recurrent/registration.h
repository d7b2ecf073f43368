// The ops of recurrent networks.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBlockCellOps(OpRegistry& ops);
void RegisterCudnnOps(OpRegistry& ops);

}  // namespace sluice::internal
