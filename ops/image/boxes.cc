// Ops on boxes within images, each of which is [y1, x1, y2, x2].

#include "ops/image/registration.h"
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

absl::Status PicksShape(ShapeContext& c) {
  for (int i = 2; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> most, IntegerInput(c, 2));
  if (most.value_or(0) < 0) {
    return InvalidArgument("max_output_size is %d, but cannot be negative", *most);
  }
  const bool is_padded = c.attr<bool>("pad_to_max_output_size");
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {is_padded ? most.value_or(kUnknownDim) : kUnknownDim}));
  return c.num_outputs() > 1 ? c.set_output(c.num_outputs() - 1, {}) : absl::OkStatus();
}

absl::Status SuppressionShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(BoxCount(c, 0));
  return PicksShape(c);
}

absl::Status GivenOverlapsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape scores, c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(
      InputLike(c, 0, {scores.dim(0), scores.dim(0)}, "an element for each pair of boxes"));
  return PicksShape(c);
}

absl::Status CombinedSuppressionShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape scores, c.input(1, Rank::Exactly(3)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape boxes,
                          InputLike(c, 0, {scores.dim(0), scores.dim(1), kUnknownDim, 4},
                                    "two corners for each scored box"));
  if (!Compatible(boxes.dim(2), 1) && !Compatible(boxes.dim(2), scores.dim(2))) {
    return InvalidArgument(
        "boxes has shape %s, but its third size must be 1, or %d for the classes", boxes,
        scores.dim(2));
  }
  for (int i = 2; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  SLUICE_ASSIGN_OR_RETURN(const Dim per_class, SizeInput(c, 2));
  SLUICE_ASSIGN_OR_RETURN(Dim room, SizeInput(c, 3));
  if (per_class == 0 || room == 0) {
    return InvalidArgument("%s is 0, but must be positive", c.input_name(room == 0 ? 3 : 2));
  }
  // An unknown size is the least.
  if (c.attr<bool>("pad_per_class")) room = std::min(room, MultiplyDims(per_class, scores.dim(2)));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {boxes.dim(0), room}));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {boxes.dim(0), room, 4}));
  return c.set_output(3, {boxes.dim(0)});
}

void AddOtherSuppressionOps(OpRegistry& ops) {
  ops.Add({
      .name = "NonMaxSuppressionWithOverlaps",
      .summary = "NonMaxSuppression by a given matrix of overlaps.",
      .inputs = {"overlaps: float", "scores: float", "max_output_size: int32",
                 "overlap_threshold: float", "score_threshold: float"},
      .outputs = {"selected_indices: int32"},
      .shape = GivenOverlapsShape,
      .gradient = NoGradient,
      .on_host = {"max_output_size"},
  });
  ops.Add({
      .name = "CombinedNonMaxSuppression",
      .summary = "NonMaxSuppression in each class of each image, and the best of all its picks.",
      .inputs = {"boxes: float", "scores: float", "max_output_size_per_class: int32",
                 "max_total_size: int32", "iou_threshold: float", "score_threshold: float"},
      .outputs = {"nmsed_boxes: float", "nmsed_scores: float", "nmsed_classes: float",
                  "valid_detections: int32"},
      .attrs = {"pad_per_class: bool = false", "clip_boxes: bool = true"},
      .shape = CombinedSuppressionShape,
      .on_host = {"max_output_size_per_class", "max_total_size"},
  });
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

absl::Status DrawnBoxesShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims images, ImagesInput(c, 0));
  if (images.channels == 0 || images.channels == 2 || images.channels > 4) {
    return InvalidArgument("images has shape %s, but must have 1, 3 or 4 channels", c.input(0));
  }
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {images.batch, kUnknownDim, 4}, "boxes for each image"));
  if (c.num_inputs() > 2) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape colors, c.input(2, Rank::Exactly(2)));
    if (colors.dim(1) != kUnknownDim && colors.dim(1) < images.channels) {
      return InvalidArgument("colors has shape %s, but the images have %d channels", colors,
                             images.channels);
    }
  }
  return c.set_output(0, ImagesShape(c, images));
}

void AddDrawingOps(OpRegistry& ops) {
  OpSpec spec = {
      .name = "DrawBoundingBoxes",
      .summary = "Draws the outline of each box. Corners are fractions of the image's size.",
      .inputs = {"images: T", "boxes: float"},
      .outputs = {"output: T"},
      .attrs = {"T: {float, half} = float"},
      .shape = DrawnBoxesShape,
      .gradient = NoGradient,
  };
  ops.Add(spec);
  spec.name = "DrawBoundingBoxesV2";
  spec.inputs.emplace_back("colors: float");
  ops.Add(std::move(spec));
}

absl::Status DistortedBoxShape(ShapeContext& c) {
  const auto ratios = c.attr<std::vector<float>>("aspect_ratio_range");
  if (ratios.size() != 2 || !(ratios[0] > 0 && ratios[1] > 0)) {
    return InvalidArgument("aspect_ratio_range must be two positive numbers");
  }
  const auto areas = c.attr<std::vector<float>>("area_range");
  if (areas.size() != 2 || !(areas[0] > 0 && areas[0] <= 1 && areas[1] > 0 && areas[1] <= 1)) {
    return InvalidArgument("area_range must be two numbers above 0, and at most 1");
  }
  SLUICE_RETURN_IF_ERROR(InputLike(c, 0, {3}, "a height, a width and channels"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {kUnknownDim, kUnknownDim, 4}, "two corners for a box"));
  if (c.num_inputs() > 2) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  if (c.num_inputs() > 3) SLUICE_RETURN_IF_ERROR(InputLike(c, 3, {2}, "two numbers"));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {3}));
  return c.set_output(2, {1, 1, 4});
}

void AddDistortedBoxOp(OpRegistry& ops, const char* name, std::vector<std::string> inputs,
                       std::vector<std::string> attrs) {
  const bool is_stateful = inputs.size() < 2;  // It is given no seed.
  if (is_stateful) attrs.insert(attrs.end(), {"seed: int = 0", "seed2: int = 0"});
  inputs.insert(inputs.begin(), {"image_size: T", "bounding_boxes: float"});
  attrs.insert(attrs.end(), {"T: integer", "aspect_ratio_range: list(float) = [0.75, 1.33]",
                             "area_range: list(float) = [0.05, 1]", "max_attempts: int >= 1 = 100",
                             "use_image_if_no_bounding_boxes: bool = false"});
  ops.Add({
      .name = name,
      .summary = "A random crop that covers enough of one of the boxes, as Slice takes it.",
      .inputs = std::move(inputs),
      .outputs = {"begin: T", "size: T", "bboxes: float"},
      .attrs = std::move(attrs),
      .shape = DistortedBoxShape,
      .gradient = NoGradient,
      .is_stateful = is_stateful,
  });
}

}  // namespace

void RegisterBoxOps(OpRegistry& ops) {
  AddDistortedBoxOp(ops, "SampleDistortedBoundingBox", {}, {"min_object_covered: float = 0.1"});
  AddDistortedBoxOp(ops, "SampleDistortedBoundingBoxV2", {"min_object_covered: float"}, {});
  AddDistortedBoxOp(ops, "StatelessSampleDistortedBoundingBox",
                    {"min_object_covered: float", "seed: Tseed"}, {"Tseed: index"});
  AddDrawingOps(ops);
  AddOtherSuppressionOps(ops);
  AddCropOps(ops);
  AddSuppressionOps(ops);
}

}  // namespace sluice::internal
