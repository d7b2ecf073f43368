#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterTensorMapOps(OpRegistry& ops);

}  // namespace sluice::internal
