// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterSpecialFunctionKernels(KernelRegistry& kernels);

inline void RegisterSpecialKernels(KernelRegistry& kernels) {
  RegisterSpecialFunctionKernels(kernels);
}

}  // namespace sluice::internal
