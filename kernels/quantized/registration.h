// The kernels on quantized tensors.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterQuantizeKernels(KernelRegistry& kernels);
void RegisterRoundTripKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
