// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterRaggedTensorKernels(KernelRegistry& kernels);
void RegisterRaggedVariantKernels(KernelRegistry& kernels);

inline void RegisterRaggedKernels(KernelRegistry& kernels) {
  RegisterRaggedTensorKernels(kernels);
  RegisterRaggedVariantKernels(kernels);
}

}  // namespace sluice::internal
