// The functions that add the kernels of this folder, and of those in it, to a registry.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCsvKernels(KernelRegistry& kernels);
void RegisterHashKernels(KernelRegistry& kernels);
void RegisterPayloadKernels(KernelRegistry& kernels);
void RegisterPrintKernels(KernelRegistry& kernels);
void RegisterRemappingKernels(KernelRegistry& kernels);
void RegisterUnicodeKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
