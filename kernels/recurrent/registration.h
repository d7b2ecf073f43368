// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBlockGruKernels(KernelRegistry& kernels);
void RegisterBlockLstmKernels(KernelRegistry& kernels);
void RegisterCudnnKernels(KernelRegistry& kernels);
void RegisterStateSpaceKernels(KernelRegistry& kernels);

inline void RegisterRecurrentKernels(KernelRegistry& kernels) {
  RegisterBlockGruKernels(kernels);
  RegisterBlockLstmKernels(kernels);
  RegisterCudnnKernels(kernels);
  RegisterStateSpaceKernels(kernels);
}

}  // namespace sluice::internal
