// The kernels of the ops that come from ggml. Their activations are loops, like TensorFlow's.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterGatedKernels(KernelRegistry& kernels);
void RegisterNormKernels(KernelRegistry& kernels);
void RegisterPlaneKernels(KernelRegistry& kernels);
void RegisterRangeKernels(KernelRegistry& kernels);
void RegisterRowKernels(KernelRegistry& kernels);
void RegisterStateSpaceKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
