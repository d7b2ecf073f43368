// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterConvolutionKernels(KernelRegistry& kernels);
void RegisterPoolingKernels(KernelRegistry& kernels);
void RegisterSeparableKernels(KernelRegistry& kernels);

inline void RegisterWindowKernels(KernelRegistry& kernels) {
  RegisterConvolutionKernels(kernels);
  RegisterPoolingKernels(kernels);
  RegisterSeparableKernels(kernels);
}

}  // namespace sluice::internal
