// The functions that add the kernels of this folder to a registry, one for each file.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterSummaryValueKernels(KernelRegistry& kernels);
void RegisterSummaryWriterKernels(KernelRegistry& kernels);

inline void RegisterSummaryKernels(KernelRegistry& kernels) {
  RegisterSummaryValueKernels(kernels);
  RegisterSummaryWriterKernels(kernels);
}

}  // namespace sluice::internal
