// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterNegTrainKernels(KernelRegistry& kernels);
void RegisterSkipgramKernels(KernelRegistry& kernels);

inline void RegisterWordKernels(KernelRegistry& kernels) {
  RegisterNegTrainKernels(kernels);
  RegisterSkipgramKernels(kernels);
}

}  // namespace sluice::internal
