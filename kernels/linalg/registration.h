// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCrossProductKernels(KernelRegistry& kernels);
void RegisterDiagonalKernels(KernelRegistry& kernels);
void RegisterEinsumKernels(KernelRegistry& kernels);

inline void RegisterLinalgKernels(KernelRegistry& kernels) {
  RegisterCrossProductKernels(kernels);
  RegisterDiagonalKernels(kernels);
  RegisterEinsumKernels(kernels);
}

}  // namespace sluice::internal
