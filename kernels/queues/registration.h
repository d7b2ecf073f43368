// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBasicQueueKernels(KernelRegistry& kernels);
void RegisterReaderKernels(KernelRegistry& kernels);

inline void RegisterQueueKernels(KernelRegistry& kernels) {
  RegisterBasicQueueKernels(kernels);
  RegisterReaderKernels(kernels);
}

}  // namespace sluice::internal
