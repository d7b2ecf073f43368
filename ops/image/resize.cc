// Resizing images. It is linear, so each op and its Grad op are each other's gradients.

#include "ops/image/registration.h"
#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status SetResizedShape(ShapeContext& c, const Dims& size) {
  if (c.attr<bool>("align_corners") && c.attr<bool>("half_pixel_centers")) {
    return InvalidArgument("align_corners and half_pixel_centers cannot both be true");
  }
  SLUICE_ASSIGN_OR_RETURN(const ImageDims images, ImagesInput(c, 0));
  if (std::ranges::count(images.spatial, 0) + std::ranges::count(size, 0) > 0) {
    return InvalidArgument("images of size %s cannot be resized to %s: one of them has no pixels",
                           PartialShape(images.spatial), PartialShape(size));
  }
  return c.set_output(0, ImagesShape(c, {images.batch, size, images.channels}));
}

absl::Status ResizeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dims size, ImageSizeInput(c, 1));
  return SetResizedShape(c, size);
}

absl::Status ResizeGradShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1,
                                   {c.input(0).dim(0), kUnknownDim, kUnknownDim, c.input(0).dim(3)},
                                   "with the batch and channels of grads"));
  SLUICE_ASSIGN_OR_RETURN(const ImageDims original, ImagesInput(c, 1));
  return SetResizedShape(c, original.spatial);
}

Output WithSameAlignment(const std::string& op, const GradientContext& c, const Output& like) {
  return AddOp(op, {c.upstream(), like}, AttrsNamed(c, {"align_corners", "half_pixel_centers"}))
      .output();
}

// The gradient that `op` gives by bringing the upstream one to the size of the node's input.
GradientFunction ResizeBack(const std::string& op) {
  return [op](const GradientContext& c) -> Gradients {
    return {WithSameAlignment(op, c, Slice(ShapeOf(c.input(0)), {1}, {2}))};
  };
}

std::vector<std::string> ResizeAttrs(const char* types, bool has_half_pixels = true) {
  std::vector<std::string> attrs = {types, "align_corners: bool = false"};
  if (has_half_pixels) attrs.emplace_back("half_pixel_centers: bool = false");
  return attrs;
}

void AddInterpolatingOps(OpRegistry& ops, const std::string& op, const std::string& grad_op,
                         const char* summary, bool has_half_pixels = true) {
  ops.Add({
      .name = op,
      .summary = summary,
      .inputs = {"images: T", "size: int32"},
      .outputs = {"resized_images: float"},
      .attrs = ResizeAttrs("T: numeric", has_half_pixels),
      .shape = ResizeShape,
      .gradient = [grad_op](const GradientContext& c) -> Gradients {
        if (!IsFloating(c.input(0).dtype())) return {};
        return {WithSameAlignment(grad_op, c, c.input(0))};
      },
      .on_host = {"size"},
  });
  ops.Add({
      .name = grad_op,
      .summary = "The gradient of " + op + ".",
      .inputs = {"grads: float", "original_image: T"},
      .outputs = {"output: T"},
      .attrs = ResizeAttrs("T: floating", has_half_pixels),
      .shape = ResizeGradShape,
      .gradient = ResizeBack(op),
  });
}

absl::Status ScaledShape(bool is_gradient, ShapeContext& c) {
  for (const int index : {2, 3}) SLUICE_RETURN_IF_ERROR(InputLike(c, index, {2}, "a y and an x"));
  return is_gradient ? ResizeGradShape(c) : ResizeShape(c);
}

Gradients ScaleAndTranslateGradient(const GradientContext& c) {
  const Output images = Cast(c.input(0), DType::kFloat);
  return {Cast(Apply("ScaleAndTranslateGrad", {c.upstream(), images, c.input(2), c.input(3)},
                     AttrsNamed(c, {"kernel_type", "antialias"})),
               c.input(0).dtype())};
}

void AddScalingOps(OpRegistry& ops) {
  const std::string filter =
      "kernel_type: {lanczos1, lanczos3, lanczos5, gaussian, box, triangle, keyscubic, "
      "mitchellcubic} = lanczos3";
  ops.Add({
      .name = "ScaleAndTranslate",
      .summary = "Scales and shifts images through a filter, which can prevent aliasing.",
      .inputs = {"images: T", "size: int32", "scale: float", "translation: float"},
      .outputs = {"resized_images: float"},
      .attrs = {"T: numeric", filter, "antialias: bool = true"},
      .shape = std::bind_front(ScaledShape, /*is_gradient=*/false),
      .gradient = ScaleAndTranslateGradient,
      .on_host = {"size"},
  });
  ops.Add({
      .name = "ScaleAndTranslateGrad",
      .summary = "The gradient of ScaleAndTranslate by its images.",
      .inputs = {"grads: T", "original_image: T", "scale: float", "translation: float"},
      .outputs = {"output: T"},
      .attrs = {"T: {float}", filter, "antialias: bool = true"},
      .shape = std::bind_front(ScaledShape, /*is_gradient=*/true),
  });
}

}  // namespace

void RegisterResizeOps(OpRegistry& ops) {
  AddScalingOps(ops);
  // TensorFlow has no op for this gradient.
  AddInterpolatingOps(ops, "ResizeArea", "_ResizeAreaGrad",
                      "Resizes images: a pixel is the mean of the area that it covers.",
                      /*has_half_pixels=*/false);
  AddInterpolatingOps(ops, "ResizeBicubic", "ResizeBicubicGrad",
                      "Resizes images by cubic interpolation among 4 x 4 pixels.");
  AddInterpolatingOps(ops, "ResizeBilinear", "ResizeBilinearGrad",
                      "Resizes images by linear interpolation among 2 x 2 pixels.");
  ops.Add({
      .name = "ResizeNearestNeighbor",
      .summary = "Resizes images by copying the nearest pixel.",
      .inputs = {"images: T", "size: int32"},
      .outputs = {"resized_images: T"},
      .attrs = ResizeAttrs("T: numeric"),
      .shape = ResizeShape,
      .gradient = ResizeBack("ResizeNearestNeighborGrad"),
      .on_host = {"size"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ResizeNearestNeighborGrad",
      .summary = "The gradient of ResizeNearestNeighbor, for images that were of the given size.",
      .inputs = {"grads: T", "size: int32"},
      .outputs = {"output: T"},
      .attrs = ResizeAttrs("T: {floating, uint8, int8, int32}"),
      .shape = ResizeShape,
      .gradient = ResizeBack("ResizeNearestNeighbor"),
      .on_host = {"size"},
  });
}

}  // namespace sluice::internal
