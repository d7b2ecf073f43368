// The kernels of recurrent networks.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterBlockGruKernels(KernelRegistry& kernels);
void RegisterBlockLstmKernels(KernelRegistry& kernels);
void RegisterCudnnKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
