// The ops of mathematics that ops/registration.h does not list.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterSpecialFunctionOps(OpRegistry& ops);

}  // namespace sluice::internal
