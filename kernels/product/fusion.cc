#include "kernels/product/fusion.h"

#include <limits>

namespace sluice::internal {

absl::StatusOr<Tensor*> Fusion::AllocateResult(KernelContext& c) {
  if (c.num_inputs() <= kAddendInput) return c.AllocateOutput(0);
  return c.AllocateOutput(0, {.may_reuse_inputs = {int{kAddendInput}}});
}

Fusion::Fusion(const Attrs& attrs, const std::string& prefix)
    : scale_(attrs.get<std::vector<float>>(prefix + "scale")) {
  const auto activation = attrs.get<std::string>(prefix + "activation", "Identity");
  activation_.clamps = activation != "Identity";
  activation_.highest = activation == "Relu6" ? 6 : std::numeric_limits<float>::infinity();
}

Epilogue Fusion::EpilogueFor(const KernelContext& c) const {
  const auto if_given = [&](int i) { return i < c.num_inputs() ? c.input(i).data() : nullptr; };
  return EpilogueWith(if_given(kBiasInput), if_given(kAddendInput));
}

Epilogue Fusion::EpilogueWith(const void* bias, const void* addend) const {
  Epilogue epilogue = activation_;
  if (!scale_.empty()) epilogue.scale = scale_.data();
  epilogue.bias = bias;
  epilogue.addend = addend;
  return epilogue;
}

}  // namespace sluice::internal
