// The ops that draw random numbers that ops/registration.h does not list.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterDistributionOps(OpRegistry& ops);

}  // namespace sluice::internal
