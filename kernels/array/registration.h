// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterConcatKernels(KernelRegistry& kernels);
void RegisterDynamicKernels(KernelRegistry& kernels);
void RegisterGatherKernels(KernelRegistry& kernels);
void RegisterIdentityKernels(KernelRegistry& kernels);
void RegisterMetadataKernels(KernelRegistry& kernels);
void RegisterNdIndexKernels(KernelRegistry& kernels);
void RegisterRangeKernels(KernelRegistry& kernels);
void RegisterRearrangeKernels(KernelRegistry& kernels);
void RegisterReverseKernels(KernelRegistry& kernels);
void RegisterSliceKernels(KernelRegistry& kernels);
void RegisterSourceKernels(KernelRegistry& kernels);

inline void RegisterArrayKernels(KernelRegistry& kernels) {
  RegisterConcatKernels(kernels);
  RegisterDynamicKernels(kernels);
  RegisterGatherKernels(kernels);
  RegisterIdentityKernels(kernels);
  RegisterMetadataKernels(kernels);
  RegisterNdIndexKernels(kernels);
  RegisterRangeKernels(kernels);
  RegisterRearrangeKernels(kernels);
  RegisterReverseKernels(kernels);
  RegisterSliceKernels(kernels);
  RegisterSourceKernels(kernels);
}

}  // namespace sluice::internal
