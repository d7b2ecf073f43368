// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBandedKernels(KernelRegistry& kernels);
void RegisterDecompositionKernels(KernelRegistry& kernels);
void RegisterSchurKernels(KernelRegistry& kernels);
void RegisterSolveKernels(KernelRegistry& kernels);

inline void RegisterSolverKernels(KernelRegistry& kernels) {
  RegisterBandedKernels(kernels);
  RegisterDecompositionKernels(kernels);
  RegisterSchurKernels(kernels);
  RegisterSolveKernels(kernels);
}

}  // namespace sluice::internal
