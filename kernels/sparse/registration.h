// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCountKernels(KernelRegistry& kernels);
void RegisterFeatureCrossKernels(KernelRegistry& kernels);
void RegisterSetKernels(KernelRegistry& kernels);
void RegisterSparseArithmeticKernels(KernelRegistry& kernels);
void RegisterSparsePackingKernels(KernelRegistry& kernels);
void RegisterSparseSegmentKernels(KernelRegistry& kernels);
void RegisterSparseSliceKernels(KernelRegistry& kernels);
void RegisterSparseTensorKernels(KernelRegistry& kernels);

inline void RegisterSparseKernels(KernelRegistry& kernels) {
  RegisterCountKernels(kernels);
  RegisterFeatureCrossKernels(kernels);
  RegisterSetKernels(kernels);
  RegisterSparseArithmeticKernels(kernels);
  RegisterSparsePackingKernels(kernels);
  RegisterSparseSegmentKernels(kernels);
  RegisterSparseSliceKernels(kernels);
  RegisterSparseTensorKernels(kernels);
}

}  // namespace sluice::internal
