// The kernels of a GPU, by file.
#pragma once

#include <string>

#include "sluice/kernel.h"

namespace sluice::internal::vulkan {

// For the nodes whose data is float32.
void AddForFloat(KernelRegistry& kernels, const std::string& op, KernelFactory factory);
void AddForFloat(KernelRegistry& kernels, const std::string& op,
                 absl::Status (*compute)(KernelContext&));
// Adds the kernel that `source` has for the op, for each of these dtypes of its data.
void AddCopy(KernelRegistry& kernels, const KernelRegistry& source, const std::string& op,
             absl::Span<const DType> dtypes);

void RegisterElementwiseKernels(KernelRegistry& kernels);
void RegisterNormKernels(KernelRegistry& kernels);
void RegisterOptimizerKernels(KernelRegistry& kernels);
void RegisterProductKernels(KernelRegistry& kernels);
void RegisterRandomKernels(KernelRegistry& kernels);
void RegisterReductionKernels(KernelRegistry& kernels);
void RegisterRowKernels(KernelRegistry& kernels);
void RegisterSharedKernels(KernelRegistry& kernels);
void RegisterWindowKernels(KernelRegistry& kernels);

// GpuKernels(), for an op of Sluice's own that is registered later.
KernelRegistry& MutableGpuKernels();

}  // namespace sluice::internal::vulkan
