// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterFourierKernels(KernelRegistry& kernels);
void RegisterSpectrogramKernels(KernelRegistry& kernels);
void RegisterWavKernels(KernelRegistry& kernels);

inline void RegisterSignalKernels(KernelRegistry& kernels) {
  RegisterFourierKernels(kernels);
  RegisterSpectrogramKernels(kernels);
  RegisterWavKernels(kernels);
}

}  // namespace sluice::internal
