// How float16 and bfloat16 are computed by a kernel that knows only wider floats.
#pragma once

#include "kernels/kernel_kit.h"

namespace sluice::internal {

// Tensor::Cast on the session's threads, and with the widest instructions for narrow floats.
absl::StatusOr<Tensor> Converted(const KernelContext& c, const Tensor& x, DType dtype);

// For a node with narrow floats, `factory` makes the float32 kernel, whose inputs are then widened
// and whose outputs are rounded once. Other nodes get its kernels as they are. If the input
// `narrow_weights` is a constant that is not empty, the kernel gets it as it is.
KernelFactory ViaFloat(KernelFactory factory, int narrow_weights = -1);

// Makes K<double> if the attr T says so, and K<float> for the other floats.
template <template <typename> typename K, typename... Arguments>
KernelFactory ForAllFloats(Arguments... arguments) {
  return ViaFloat([=](const KernelSetup& setup) {
    return setup.attrs.get<DType>("T") == DType::kDouble ? FactoryOf<K<double>>(arguments...)(setup)
                                                         : FactoryOf<K<float>>(arguments...)(setup);
  });
}

}  // namespace sluice::internal
