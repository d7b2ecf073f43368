// The kernels that draw random numbers that kernels/registration.h does not list.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterDistributionKernels(KernelRegistry& kernels);
void RegisterIndexShuffleKernels(KernelRegistry& kernels);
void RegisterTruncatedNormalKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
