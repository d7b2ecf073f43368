// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterClipKernels(KernelRegistry& kernels);
void RegisterElementwiseKernels(KernelRegistry& kernels);
void RegisterFusedElementwiseKernels(KernelRegistry& kernels);
void RegisterMatMulKernels(KernelRegistry& kernels);
void RegisterOrderKernels(KernelRegistry& kernels);
void RegisterReductionKernels(KernelRegistry& kernels);
void RegisterScanKernels(KernelRegistry& kernels);
void RegisterSegmentKernels(KernelRegistry& kernels);
void RegisterSelectKernels(KernelRegistry& kernels);

inline void RegisterMathKernels(KernelRegistry& kernels) {
  RegisterClipKernels(kernels);
  RegisterElementwiseKernels(kernels);
  RegisterFusedElementwiseKernels(kernels);
  RegisterMatMulKernels(kernels);
  RegisterOrderKernels(kernels);
  RegisterReductionKernels(kernels);
  RegisterScanKernels(kernels);
  RegisterSegmentKernels(kernels);
  RegisterSelectKernels(kernels);
}

}  // namespace sluice::internal
