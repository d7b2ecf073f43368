// The ops of neural networks that ops/registration.h does not list.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterCompoundOps(OpRegistry& ops);

}  // namespace sluice::internal
