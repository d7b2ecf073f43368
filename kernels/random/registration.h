// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBasicRandomKernels(KernelRegistry& kernels);
void RegisterCandidateKernels(KernelRegistry& kernels);
void RegisterDistributionKernels(KernelRegistry& kernels);
void RegisterIndexShuffleKernels(KernelRegistry& kernels);
void RegisterTruncatedNormalKernels(KernelRegistry& kernels);

inline void RegisterRandomKernels(KernelRegistry& kernels) {
  RegisterBasicRandomKernels(kernels);
  RegisterCandidateKernels(kernels);
  RegisterDistributionKernels(kernels);
  RegisterIndexShuffleKernels(kernels);
  RegisterTruncatedNormalKernels(kernels);
}

}  // namespace sluice::internal
