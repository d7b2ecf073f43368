// The ops on matrices that ops/registration.h does not list.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBandedOps(OpRegistry& ops);
void RegisterDecompositionOps(OpRegistry& ops);

}  // namespace sluice::internal
