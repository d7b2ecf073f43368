// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterDataflowKernels(KernelRegistry& kernels);
void RegisterTensorArrayKernels(KernelRegistry& kernels);
void RegisterTensorListKernels(KernelRegistry& kernels);
void RegisterTensorMapKernels(KernelRegistry& kernels);
void RegisterVariantKernels(KernelRegistry& kernels);

inline void RegisterFlowKernels(KernelRegistry& kernels) {
  RegisterDataflowKernels(kernels);
  RegisterTensorArrayKernels(kernels);
  RegisterTensorListKernels(kernels);
  RegisterTensorMapKernels(kernels);
  RegisterVariantKernels(kernels);
}

}  // namespace sluice::internal
