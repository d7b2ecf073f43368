// The kernels of special functions.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterSpecialFunctionKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
