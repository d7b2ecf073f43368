// The functions that add the kernels of this folder to a registry.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCtcDecoderKernels(KernelRegistry& kernels);
void RegisterCtcLossKernels(KernelRegistry& kernels);
void RegisterEditDistanceKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
