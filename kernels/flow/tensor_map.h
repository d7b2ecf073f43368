#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterTensorMapKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
