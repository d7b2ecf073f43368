// Ops on boxes within images, each of which is [y1, x1, y2, x2].

#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// The number of boxes in input `index`. The next input must have an element for each.
absl::StatusOr<Dim> BoxCount(const ShapeContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape boxes,
                          InputLike(c, index, {kUnknownDim, 4}, "two corners for each box"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape each,
                          InputLike(c, index + 1, {boxes.dim(0)}, "an element for each box"));
  return each.dim(0);
}

// The shape of the crops of `size` that the boxes of input `boxes` take from `images`.
absl::StatusOr<PartialShape> CropsShape(const ShapeContext& c, const PartialShape& images,
                                        int boxes, const Dims& size) {
  if (images.dim(1) == 0 || images.dim(2) == 0) {
    return InvalidArgument("images of shape %s have no pixels to crop", images);
  }
  SLUICE_ASSIGN_OR_RETURN(const Dim count, BoxCount(c, boxes));
  return PartialShape{count, size[0], size[1], images.dim(3)};
}

absl::Status CropAndResizeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape images, c.input(0, Rank::Exactly(4)));
  SLUICE_ASSIGN_OR_RETURN(const Dims size, ImageSizeInput(c, 3));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape crops, CropsShape(c, images, 1, size));
  return c.set_output(0, crops);
}

absl::Status CheckCropGradients(const ShapeContext& c, const PartialShape& images, int boxes) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape crops,
                          CropsShape(c, images, boxes, {kUnknownDim, kUnknownDim}));
  return InputLike(c, 0, crops, "like the crops").status();
}

absl::Status CropGradImageShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape images, SizesInput(c, 3, 4));
  SLUICE_RETURN_IF_ERROR(CheckCropGradients(c, images, 1));
  return c.set_output(0, images);
}

absl::Status CropGradBoxesShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape images, c.input(1, Rank::Exactly(4)));
  SLUICE_RETURN_IF_ERROR(CheckCropGradients(c, images, 2));
  return c.set_output(0, {c.input(2).dim(0), 4});
}

// As in TensorFlow, the boxes get the gradient of bilinear sampling whatever the method.
Gradients CropAndResizeGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  const Output images = c.input(0);
  Gradients gradients(2);
  if (c.needs(0) && IsFloating(images.dtype())) {
    gradients[0] = AddOp("CropAndResizeGradImage", {dy, c.input(1), c.input(2), ShapeOf(images)},
                         AttrsNamed(c, {"T", "method"}))
                       .output();
  }
  if (c.needs(1)) {
    gradients[1] = AddOp("CropAndResizeGradBoxes", {dy, images, c.input(1), c.input(2)}).output();
  }
  return gradients;
}

void AddCropOps(OpRegistry& ops) {
  const std::string method = "method: {bilinear, nearest} = bilinear";
  ops.Add({
      .name = "CropAndResize",
      .summary = "Samples a grid within each box. Corners are fractions of the image's size.",
      .inputs = {"image: T", "boxes: float", "box_ind: int32", "crop_size: int32"},
      .outputs = {"crops: float"},
      .attrs = {"T: numeric", method, "extrapolation_value: float = 0"},
      .shape = CropAndResizeShape,
      .gradient = CropAndResizeGradient,
      .on_host = {"crop_size"},
  });
  ops.Add({
      .name = "CropAndResizeGradImage",
      .summary = "The gradient of CropAndResize by its images.",
      .inputs = {"grads: float", "boxes: float", "box_ind: int32", "image_size: int32"},
      .outputs = {"output: T"},
      .attrs = {"T: floating", method},
      .shape = CropGradImageShape,
      .on_host = {"image_size"},
  });
  ops.Add({
      .name = "CropAndResizeGradBoxes",
      .summary = "The gradient of CropAndResize by its boxes.",
      .inputs = {"grads: float", "image: T", "boxes: float", "box_ind: int32"},
      .outputs = {"output: float"},
      .attrs = {"T: numeric", "method: {bilinear} = bilinear"},
      .shape = CropGradBoxesShape,
  });
}

absl::Status SuppressionShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(BoxCount(c, 0));
  for (int i = 2; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> most, IntegerInput(c, 2));
  if (most.value_or(0) < 0) {
    return InvalidArgument("max_output_size is %d, but cannot be negative", *most);
  }
  const bool is_padded = c.attr<bool>("pad_to_max_output_size");
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {is_padded ? most.value_or(kUnknownDim) : kUnknownDim}));
  return c.num_outputs() > 1 ? c.set_output(c.num_outputs() - 1, {}) : absl::OkStatus();
}

// Each version adds to the one before.
void AddSuppressionOps(OpRegistry& ops) {
  OpSpec spec = {
      .name = "NonMaxSuppression",
      .summary = "Picks boxes by falling score, but none that overlaps an earlier pick too much.",
      .inputs = {"boxes: float", "scores: float", "max_output_size: int32"},
      .outputs = {"selected_indices: int32"},
      .attrs = {"iou_threshold: float = 0.5"},
      .shape = SuppressionShape,
      .gradient = NoGradient,
      .on_host = {"max_output_size"},
  };
  ops.Add(spec);

  spec.name = "NonMaxSuppressionV2";
  spec.inputs = {"boxes: T", "scores: T", "max_output_size: int32", "iou_threshold: T_threshold"};
  spec.attrs = {"T: {half, float} = float", "T_threshold: {half, float} = float"};
  ops.Add(spec);

  spec.name = "NonMaxSuppressionV3";
  spec.inputs.emplace_back("score_threshold: T_threshold");
  ops.Add(spec);

  spec.name = "NonMaxSuppressionV4";
  spec.outputs.emplace_back("valid_outputs: int32");
  spec.on_host.emplace_back("valid_outputs");
  spec.attrs.emplace_back("pad_to_max_output_size: bool = false");
  ops.Add(spec);

  spec.name = "NonMaxSuppressionV5";
  spec.summary =
      "Picks boxes by falling score. Overlap with a pick drops a box or lowers its score.";
  spec.inputs.resize(3);
  spec.inputs.insert(spec.inputs.end(),
                     {"iou_threshold: T", "score_threshold: T", "soft_nms_sigma: T"});
  spec.outputs = {spec.outputs.front(), "selected_scores: T", spec.outputs.back()};
  spec.attrs.erase(spec.attrs.begin() + 1);
  ops.Add(spec);
}

}  // namespace

void RegisterBoxOps(OpRegistry& ops) {
  AddCropOps(ops);
  AddSuppressionOps(ops);
}

}  // namespace sluice::internal
