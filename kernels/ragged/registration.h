// The functions that add the kernels of this folder to a registry.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterRaggedKernels(KernelRegistry& kernels);
void RegisterRaggedVariantKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
