// Local response normalisation.

#include "ops/nn/image_rules.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status LocalResponseShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(4)));
  return SameShape(c);
}

Gradients LocalResponseGradient(const GradientContext& c) {
  return {AddOp("LRNGrad", {c.upstream(), c.input(0), c.output()},
                AttrsNamed(c, {"depth_radius", "bias", "alpha", "beta"}))
              .output()};
}

}  // namespace

void RegisterLocalResponseOps(OpRegistry& ops) {
  const std::vector<std::string> attrs = {"T: floating = float", "depth_radius: int >= 0 = 5",
                                          "bias: float = 1", "alpha: float = 1",
                                          "beta: float = 0.5"};
  ops.Add({
      .name = "LRN",
      .summary = "Divides by (bias + alpha * the sum of squares of nearby channels) ^ beta.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = LocalResponseShape,
      .gradient = LocalResponseGradient,
  });
  ops.Add({
      .name = "LRNGrad",
      .summary = "The gradient of LRN.",
      .inputs = {"input_grads: T", "input_image: T", "output_image: T"},
      .outputs = {"output: T"},
      .attrs = attrs,
      .shape = LocalResponseShape,
  });
}

}  // namespace sluice::internal
