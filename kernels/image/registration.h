// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterColorKernels(KernelRegistry& kernels);
void RegisterCropKernels(KernelRegistry& kernels);
void RegisterDilationKernels(KernelRegistry& kernels);
void RegisterDrawKernels(KernelRegistry& kernels);
void RegisterFractionalPoolKernels(KernelRegistry& kernels);
void RegisterGlimpseKernels(KernelRegistry& kernels);
void RegisterImageFileKernels(KernelRegistry& kernels);
void RegisterRandomCropKernels(KernelRegistry& kernels);
void RegisterResizeKernels(KernelRegistry& kernels);
void RegisterSpaceKernels(KernelRegistry& kernels);
void RegisterSuppressionKernels(KernelRegistry& kernels);
void RegisterWarpKernels(KernelRegistry& kernels);

inline void RegisterImageKernels(KernelRegistry& kernels) {
  RegisterColorKernels(kernels);
  RegisterCropKernels(kernels);
  RegisterDilationKernels(kernels);
  RegisterDrawKernels(kernels);
  RegisterFractionalPoolKernels(kernels);
  RegisterGlimpseKernels(kernels);
  RegisterImageFileKernels(kernels);
  RegisterRandomCropKernels(kernels);
  RegisterResizeKernels(kernels);
  RegisterSpaceKernels(kernels);
  RegisterSuppressionKernels(kernels);
  RegisterWarpKernels(kernels);
}

}  // namespace sluice::internal
