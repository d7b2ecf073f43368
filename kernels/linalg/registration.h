// The kernels on matrices that kernels/registration.h does not list.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBandedKernels(KernelRegistry& kernels);
void RegisterCrossProductKernels(KernelRegistry& kernels);
void RegisterDecompositionKernels(KernelRegistry& kernels);
void RegisterSchurKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
