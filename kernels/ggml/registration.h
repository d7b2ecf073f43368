// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterGatedKernels(KernelRegistry& kernels);
void RegisterNormKernels(KernelRegistry& kernels);
void RegisterPlaneKernels(KernelRegistry& kernels);
void RegisterRangeKernels(KernelRegistry& kernels);
void RegisterRowKernels(KernelRegistry& kernels);
void RegisterStateSpaceKernels(KernelRegistry& kernels);

inline void RegisterGgmlKernels(KernelRegistry& kernels) {
  RegisterGatedKernels(kernels);
  RegisterNormKernels(kernels);
  RegisterPlaneKernels(kernels);
  RegisterRangeKernels(kernels);
  RegisterRowKernels(kernels);
  RegisterStateSpaceKernels(kernels);
}

}  // namespace sluice::internal
