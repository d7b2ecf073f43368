// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCtcDecoderKernels(KernelRegistry& kernels);
void RegisterCtcLossKernels(KernelRegistry& kernels);
void RegisterEditDistanceKernels(KernelRegistry& kernels);

inline void RegisterAlignmentKernels(KernelRegistry& kernels) {
  RegisterCtcDecoderKernels(kernels);
  RegisterCtcLossKernels(kernels);
  RegisterEditDistanceKernels(kernels);
}

}  // namespace sluice::internal
