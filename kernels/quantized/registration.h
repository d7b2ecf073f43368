// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterQuantizeKernels(KernelRegistry& kernels);
void RegisterRoundTripKernels(KernelRegistry& kernels);

inline void RegisterQuantizedKernels(KernelRegistry& kernels) {
  RegisterQuantizeKernels(kernels);
  RegisterRoundTripKernels(kernels);
}

}  // namespace sluice::internal
