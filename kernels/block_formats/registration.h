// The function that adds the kernels of this folder to a registry.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBlockFormatKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
