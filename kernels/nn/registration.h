// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBatchNormKernels(KernelRegistry& kernels);
void RegisterBiasKernels(KernelRegistry& kernels);
void RegisterGatedKernels(KernelRegistry& kernels);
void RegisterLocalResponseKernels(KernelRegistry& kernels);
void RegisterNormKernels(KernelRegistry& kernels);
void RegisterPlaneKernels(KernelRegistry& kernels);
void RegisterSoftmaxKernels(KernelRegistry& kernels);

inline void RegisterNnKernels(KernelRegistry& kernels) {
  RegisterBatchNormKernels(kernels);
  RegisterBiasKernels(kernels);
  RegisterGatedKernels(kernels);
  RegisterLocalResponseKernels(kernels);
  RegisterNormKernels(kernels);
  RegisterPlaneKernels(kernels);
  RegisterSoftmaxKernels(kernels);
}

}  // namespace sluice::internal
