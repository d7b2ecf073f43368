// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterAttentionKernels(KernelRegistry& kernels);
void RegisterBlockMatMulKernels(KernelRegistry& kernels);

inline void RegisterProductKernels(KernelRegistry& kernels) {
  RegisterAttentionKernels(kernels);
  RegisterBlockMatMulKernels(kernels);
}

}  // namespace sluice::internal
