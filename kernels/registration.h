// All of Sluice's own kernels for a CPU.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

// GlobalKernels() has these, and those that the program has added.
void RegisterBuiltInKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
