// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterDatasetKernels(KernelRegistry& kernels);
void RegisterFileKernels(KernelRegistry& kernels);
void RegisterIteratorKernels(KernelRegistry& kernels);
void RegisterSeedKernels(KernelRegistry& kernels);

inline void RegisterDataKernels(KernelRegistry& kernels) {
  RegisterDatasetKernels(kernels);
  RegisterFileKernels(kernels);
  RegisterIteratorKernels(kernels);
  RegisterSeedKernels(kernels);
}

}  // namespace sluice::internal
