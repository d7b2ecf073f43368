// Ops on the colors of images, whose last axis holds the channels.

#include "ops/image/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status AdjustedShape(ShapeContext& c) {
  for (int i = 1; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::AtLeast(3)));
  return UnchangedShape(c);
}

absl::Status ThreeChannelShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape images, c.input(0, Rank::AtLeast(1)));
  if (!Compatible(images.dim(-1), 3)) {
    return InvalidArgument("images has shape %s, but must have 3 channels", images);
  }
  return c.num_inputs() > 1 ? AdjustedShape(c) : UnchangedShape(c);
}

// The op is linear in the images, and its own transpose.
Gradients ContrastGradient(const GradientContext& c) {
  const Output deviations = c.input(0) - Mean(c.input(0), {-3, -2}, {.keep_dims = true});
  return {Apply("AdjustContrastv2", {c.upstream(), c.input(1)}),
          Cast(Sum(c.upstream() * deviations), DType::kFloat)};
}

// The value is the greatest channel, and the saturation is range / value. The hue is a constant
// plus (next - previous) / (6 * range), of the channels that follow and precede the greatest.
Gradients RgbToHsvGradient(const GradientContext& c) {
  const Output rgb = c.input(0);
  const std::vector<Output> by_hsv = Split(c.upstream(), 3, -1);
  const auto mask = [&](const Output& channel) {
    return OneHot(FloorMod(channel, 3), 3, rgb.dtype());
  };
  const auto pick = [&](const Output& one_hot) {
    return Sum(rgb * one_hot, -1, {.keep_dims = true});
  };
  const auto over = [](const Output& a, const Output& b) { return Apply("DivNoNan", {a, b}); };
  const Output greatest = ArgMax(rgb);
  const Output of_value = mask(greatest);
  const Output of_range = of_value - mask(ArgMax(-rgb));
  const Output of_turn = mask(greatest + 1) - mask(greatest + 2);
  const Output value = pick(of_value);
  const Output range = pick(of_range);
  const Output of_hue = over(of_turn - (over(pick(of_turn), range) * of_range), range * 6);
  const Output of_saturation = over(of_range - (over(range, value) * of_value), Relu(value));
  return {(by_hsv[0] * of_hue) + (by_hsv[1] * of_saturation) + (by_hsv[2] * of_value)};
}

void AddColorOp(OpRegistry& ops, const char* name, const char* summary, const char* setting,
                ShapeFunction shape, GradientFunction gradient = {}) {
  OpSpec spec = {.name = name,
                 .summary = summary,
                 .inputs = {"images: T"},
                 .outputs = {"output: T"},
                 .attrs = {"T: floating = float"},
                 .shape = std::move(shape),
                 .gradient = std::move(gradient)};
  if (setting != nullptr) spec.inputs.push_back(std::string(setting) + ": float");
  ops.Add(std::move(spec));
}

}  // namespace

void RegisterColorOps(OpRegistry& ops) {
  AddColorOp(ops, "RGBToHSV", "The hue, saturation and value of each pixel, from 0 to 1.", nullptr,
             ThreeChannelShape, RgbToHsvGradient);
  AddColorOp(ops, "HSVToRGB", "The inverse of RGBToHSV.", nullptr, ThreeChannelShape, NoGradient);
  AddColorOp(ops, "AdjustHue", "Turns the hue of each pixel by a fraction of the circle.", "delta",
             ThreeChannelShape);
  AddColorOp(ops, "AdjustSaturation", "Scales the saturation of each pixel, up to 1.", "scale",
             ThreeChannelShape);
  AddColorOp(ops, "AdjustContrastv2", "Scales how far each pixel is from the mean of its image.",
             "contrast_factor", AdjustedShape, ContrastGradient);
  ops.Add({
      .name = "AdjustContrast",
      .summary = "AdjustContrastv2 in float32, held within two bounds.",
      .inputs = {"images: T", "contrast_factor: float", "min_value: float", "max_value: float"},
      .outputs = {"output: float"},
      .attrs = {"T: numeric"},
      .shape = AdjustedShape,
  });
}

}  // namespace sluice::internal
