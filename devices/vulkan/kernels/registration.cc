#include "devices/vulkan/kernels/registration.h"

#include "core/registry/built_in_kernels.h"
#include "core/registry/op_def.h"

namespace sluice {
namespace internal::vulkan {
namespace {

// None for an op that has no attr for the dtype of its data, or is not known.
std::vector<KernelRegistry::Constraint> DataIs(const std::string& op, DType dtype) {
  const OpDef* const def = GlobalOps().Find(op);
  for (const char* name : {"dtype", "T", "Tparams", "Tidx"}) {
    const AttrDef* const attr = def != nullptr ? def->FindAttr(name) : nullptr;
    if (attr != nullptr && !attr->is_list) return {{name, dtype}};
  }
  return {};
}

KernelRegistry& WithAllKernels(KernelRegistry& kernels) {
  for (const auto add : {RegisterElementwiseKernels, RegisterNormKernels, RegisterOptimizerKernels,
                         RegisterProductKernels, RegisterRandomKernels, RegisterReductionKernels,
                         RegisterRowKernels, RegisterSharedKernels, RegisterWindowKernels}) {
    add(kernels);
  }
  KernelRegistryAccess::MarkAsBuiltIn(kernels);
  return kernels;
}

}  // namespace

void AddForFloat(KernelRegistry& kernels, const std::string& op, KernelFactory factory) {
  kernels.Add(op, DataIs(op, DType::kFloat), std::move(factory));
}

void AddForFloat(KernelRegistry& kernels, const std::string& op,
                 absl::Status (*compute)(KernelContext&)) {
  KernelRegistry unlimited;
  unlimited.Add(op, compute);
  AddCopy(kernels, unlimited, op, {DType::kFloat});
}

void AddCopy(KernelRegistry& kernels, const KernelRegistry& source, const std::string& op,
             absl::Span<const DType> dtypes) {
  for (const DType dtype : dtypes) {
    const KernelFactory* const factory = source.Find(op, {{"T", dtype}});
    if (factory != nullptr) kernels.Add(op, DataIs(op, dtype), *factory);
  }
}

KernelRegistry& MutableGpuKernels() {
  static KernelRegistry& kernels = WithAllKernels(*new KernelRegistry);
  return kernels;
}

}  // namespace internal::vulkan

const KernelRegistry& GpuKernels() { return internal::vulkan::MutableGpuKernels(); }

}  // namespace sluice
