// The ops on quantized tensors.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterQuantizeOps(OpRegistry& ops);

}  // namespace sluice::internal
