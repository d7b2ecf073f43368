// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterApplyKernels(KernelRegistry& kernels);
void RegisterAssignKernels(KernelRegistry& kernels);
void RegisterSaverKernels(KernelRegistry& kernels);
void RegisterVariableKernels(KernelRegistry& kernels);

inline void RegisterStateKernels(KernelRegistry& kernels) {
  RegisterApplyKernels(kernels);
  RegisterAssignKernels(kernels);
  RegisterSaverKernels(kernels);
  RegisterVariableKernels(kernels);
}

}  // namespace sluice::internal
