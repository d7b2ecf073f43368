#include "kernels/product/fusion.h"

#include <limits>

namespace sluice::internal {

absl::StatusOr<Tensor*> Fusion::AllocateResult(KernelContext& c) {
  if (c.num_inputs() <= kAddendInput) return c.AllocateOutput(0);
  return c.AllocateOutput(0, {.may_reuse_inputs = {int{kAddendInput}}});
}

Fusion::Fusion(const Attrs& attrs) : scale_(attrs.get<std::vector<float>>("scale")) {
  const auto activation = attrs.get<std::string>("activation", "Identity");
  activation_.clamps = activation != "Identity";
  activation_.highest = activation == "Relu6" ? 6 : std::numeric_limits<float>::infinity();
}

Epilogue Fusion::EpilogueFor(const KernelContext& c) const {
  Epilogue epilogue = activation_;
  if (!scale_.empty()) epilogue.scale = scale_.data();
  if (c.num_inputs() > kBiasInput) epilogue.bias = c.input(kBiasInput).data();
  if (c.num_inputs() > kAddendInput) epilogue.addend = c.input(kAddendInput).data();
  return epilogue;
}

}  // namespace sluice::internal
