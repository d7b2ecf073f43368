// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterCsvKernels(KernelRegistry& kernels);
void RegisterExampleKernels(KernelRegistry& kernels);
void RegisterHashKernels(KernelRegistry& kernels);
void RegisterPayloadKernels(KernelRegistry& kernels);
void RegisterPrintKernels(KernelRegistry& kernels);
void RegisterRegexKernels(KernelRegistry& kernels);
void RegisterRemappingKernels(KernelRegistry& kernels);
void RegisterStringConversionKernels(KernelRegistry& kernels);
void RegisterStringEditKernels(KernelRegistry& kernels);
void RegisterStringJoinKernels(KernelRegistry& kernels);
void RegisterStringSplitKernels(KernelRegistry& kernels);
void RegisterTableKernels(KernelRegistry& kernels);
void RegisterUnicodeKernels(KernelRegistry& kernels);

inline void RegisterTextKernels(KernelRegistry& kernels) {
  RegisterCsvKernels(kernels);
  RegisterExampleKernels(kernels);
  RegisterHashKernels(kernels);
  RegisterPayloadKernels(kernels);
  RegisterPrintKernels(kernels);
  RegisterRegexKernels(kernels);
  RegisterRemappingKernels(kernels);
  RegisterStringConversionKernels(kernels);
  RegisterStringEditKernels(kernels);
  RegisterStringJoinKernels(kernels);
  RegisterStringSplitKernels(kernels);
  RegisterTableKernels(kernels);
  RegisterUnicodeKernels(kernels);
}

}  // namespace sluice::internal
