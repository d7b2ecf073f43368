// Ops that sample images at places which their inputs give.

#include "ops/image/registration.h"
#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status ProjectiveTransformShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims images, ImagesInput(c, 0));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {kUnknownDim, 8}, "8 numbers for each transform"));
  if (!Compatible(c.input(1).dim(0), 1)) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {images.batch, 8}, "or have one row for all images"));
  }
  SLUICE_ASSIGN_OR_RETURN(const Dims size, ImageSizeInput(c, 2));
  if (c.num_inputs() > 3) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 3));
  return c.set_output(0, ImagesShape(c, {images.batch, size, images.channels}));
}

// As in TensorFlow, the upstream gradient is warped back by the inverse transform. That is the
// derivative for a shift, and only comes near it for a transform that stretches or turns.
Gradients ProjectiveTransformGradient(const GradientContext& c) {
  const Output last_entry = OnesLike(Slice(c.input(1), {0, 0}, {-1, 1}));
  const Output matrices = Reshape(Concat({c.input(1), last_entry}, 1), {-1, 3, 3});
  const Output inverses = Reshape(Apply("MatrixInverse", {matrices}), {-1, 9});
  std::vector<Operand> inputs = {
      c.upstream(), Slice(inverses, {0, 0}, {-1, 8}) / Slice(inverses, {0, 8}, {-1, 1}),
      Slice(ShapeOf(c.input(0)), {1}, {2})};
  if (c.num_inputs() > 3) inputs.emplace_back(0);  // A pixel that nothing reads has no gradient.
  return {Apply(c.output().operation().op(), inputs, DeclaredAttrs(c))};
}

absl::Status GlimpseShape(ShapeContext& c) {
  if (const auto noise = c.attr<std::string>("noise");
      c.attr<bool>("uniform_noise") && !noise.empty() && noise != "uniform") {
    return InvalidArgument("noise is %s, so uniform_noise must be false", noise);
  }
  SLUICE_ASSIGN_OR_RETURN(const ImageDims images, ImagesInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape size, SizesInput(c, 1, 2));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, {images.batch, 2}, "a y and an x for each image"));
  return c.set_output(0, ImagesShape(c, {images.batch, size.dims(), images.channels}));
}

}  // namespace

void RegisterWarpOps(OpRegistry& ops) {
  OpSpec transform = {
      .name = "ImageProjectiveTransformV2",
      .summary = "Takes each pixel from where a projective transform sends its coordinates.",
      .inputs = {"images: dtype", "transforms: float", "output_shape: int32"},
      .outputs = {"transformed_images: dtype"},
      .attrs = {"dtype: numeric", "interpolation: {NEAREST, BILINEAR}",
                "fill_mode: {CONSTANT, REFLECT, WRAP, NEAREST} = CONSTANT"},
      .shape = ProjectiveTransformShape,
      .gradient = ProjectiveTransformGradient,
      .on_host = {"output_shape"},
  };
  ops.Add(transform);
  transform.name = "ImageProjectiveTransformV3";
  transform.inputs.emplace_back("fill_value: float");
  ops.Add(std::move(transform));

  for (const std::string version : {"", "V2"}) {
    ops.Add({
        .name = "ExtractGlimpse" + version,
        .summary = "A window from each image, with noise or zeros where it lies outside.",
        .inputs = {"input: float", "size: int32", "offsets: float"},
        .outputs = {"glimpse: float"},
        .attrs = {"centered: bool = true", "normalized: bool = true", "uniform_noise: bool = true",
                  "noise: {'', uniform, gaussian, zero} = uniform"},
        .shape = GlimpseShape,
        .gradient = NoGradient,
        .on_host = {"size"},
        .cost = MovingCost,
    });
  }
}

}  // namespace sluice::internal
