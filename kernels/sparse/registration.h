// The functions that add the kernels of this folder to a registry.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCountKernels(KernelRegistry& kernels);
void RegisterFeatureCrossKernels(KernelRegistry& kernels);
void RegisterSetKernels(KernelRegistry& kernels);
void RegisterSparseArithmeticKernels(KernelRegistry& kernels);
void RegisterSparsePackingKernels(KernelRegistry& kernels);
void RegisterSparseSliceKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
