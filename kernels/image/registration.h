// The kernels on images that kernels/registration.h does not list.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterColorKernels(KernelRegistry& kernels);
void RegisterDilationKernels(KernelRegistry& kernels);
void RegisterDrawKernels(KernelRegistry& kernels);
void RegisterFractionalPoolKernels(KernelRegistry& kernels);
void RegisterGlimpseKernels(KernelRegistry& kernels);
void RegisterImageFileKernels(KernelRegistry& kernels);
void RegisterRandomCropKernels(KernelRegistry& kernels);
void RegisterWarpKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
