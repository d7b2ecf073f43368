// Moving blocks of pixels into the channels or the batch, and back. The gradient of each op is its
// inverse.

#include "ops/image/registration.h"
#include "ops/nn/image_rules.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Dim> DivideExactly(Dim size, Dim parts, const char* what) {
  if (size == kUnknownDim) return size;
  if (size % parts == 0) return size / parts;
  return InvalidArgument("%s is %d, which does not divide into blocks of %d", what, size, parts);
}

absl::Status SpaceToDepthShape(ShapeContext& c) {
  const auto block = c.attr<int64_t>("block_size");
  SLUICE_ASSIGN_OR_RETURN(ImageDims dims, ImagesInput(c, 0));
  for (Dim& size : dims.spatial) {
    SLUICE_ASSIGN_OR_RETURN(size, DivideExactly(size, block, "a side of the image"));
    dims.channels = MultiplyDims(dims.channels, block);
  }
  return c.set_output(0, ImagesShape(c, dims));
}

absl::Status DepthToSpaceShape(ShapeContext& c) {
  const auto block = c.attr<int64_t>("block_size");
  SLUICE_ASSIGN_OR_RETURN(ImageDims dims, ImagesInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(dims.channels, DivideExactly(dims.channels, MultiplyDims(block, block),
                                                       "the number of channels"));
  for (Dim& size : dims.spatial) size = MultiplyDims(size, block);
  return c.set_output(0, ImagesShape(c, dims));
}

// Along each axis after the batch: the size of a block, and what is padded or cropped at each end.
struct BatchBlocks {
  Dims sizes;
  Dims margins;
};

// Nothing while they, or the input's rank, are not known.
absl::StatusOr<std::optional<BatchBlocks>> BatchBlocksOf(ShapeContext& c) {
  std::optional<Dims> sizes = Dims(2, c.attr<int64_t>("block_size"));
  if (c.num_inputs() == 2) {
    SLUICE_RETURN_IF_ERROR(c.input(0, Rank::Exactly(4)));
  } else {
    SLUICE_RETURN_IF_ERROR(c.input(1, Rank::Exactly(1)));
    SLUICE_ASSIGN_OR_RETURN(sizes, IntegersInput(c, 1));
  }
  const int last = c.num_inputs() - 1;
  SLUICE_RETURN_IF_ERROR(InputLike(c, last, {sizes ? std::ssize(*sizes) : kUnknownDim, 2},
                                   "a pair for each axis of a block"));
  const Tensor* margins = c.input_value(last);
  if (!sizes || margins == nullptr || !c.input(0).has_rank()) return std::nullopt;
  SLUICE_RETURN_IF_ERROR(c.input(0, Rank::AtLeast(static_cast<int>(sizes->size()) + 1)));
  BatchBlocks blocks = {.sizes = *sizes, .margins = ToDims(*margins)};
  if (std::ranges::any_of(blocks.sizes, [](Dim size) { return size < 1; })) {
    return InvalidArgument("block_shape is %s, but must be positive", Shape(blocks.sizes));
  }
  if (std::ranges::any_of(blocks.margins, [](Dim margin) { return margin < 0; })) {
    return InvalidArgument("%s is %s, but cannot be negative", c.input_name(last),
                           Shape(blocks.margins));
  }
  return blocks;
}

Dim BothMargins(const BatchBlocks& blocks, size_t axis) {
  return AddDims(blocks.margins[2 * axis], blocks.margins[(2 * axis) + 1]);
}

absl::Status SpaceToBatchShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<BatchBlocks> blocks, BatchBlocksOf(c));
  if (!blocks) return c.set_output(0, UnknownLike(c.input(0)));
  Dims dims = c.input(0).dims();
  for (size_t i = 0; i < blocks->sizes.size(); ++i) {
    dims[0] = MultiplyDims(dims[0], blocks->sizes[i]);
    SLUICE_ASSIGN_OR_RETURN(
        dims[i + 1], DivideExactly(AddDims(dims[i + 1], BothMargins(*blocks, i)), blocks->sizes[i],
                                   "a padded size"));
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

absl::Status BatchToSpaceShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<BatchBlocks> blocks, BatchBlocksOf(c));
  if (!blocks) return c.set_output(0, UnknownLike(c.input(0)));
  Dims dims = c.input(0).dims();
  SLUICE_ASSIGN_OR_RETURN(
      dims[0], DivideExactly(dims[0], ElementCount(PartialShape(blocks->sizes)), "the batch size"));
  for (size_t i = 0; i < blocks->sizes.size(); ++i) {
    if (dims[i + 1] == kUnknownDim) continue;
    const Dim whole = MultiplyDims(dims[i + 1], blocks->sizes[i]);
    const Dim cropped = BothMargins(*blocks, i);
    if (cropped > whole) return InvalidArgument("crops takes %d from a size of %d", cropped, whole);
    dims[i + 1] = whole - cropped;
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

GradientFunction ByInverse(const char* inverse) {
  return [inverse](const GradientContext& c) -> Gradients {
    std::vector<Operand> inputs = {c.upstream()};
    for (int i = 1; i < c.num_inputs(); ++i) inputs.emplace_back(c.input(i));
    return {AddOp(inverse, inputs, AttrsNamed(c, {"block_size", "data_format"})).output()};
  };
}

}  // namespace

void RegisterSpaceOps(OpRegistry& ops) {
  const std::vector<std::string> depth_attrs = {"T: type", "block_size: int >= 2",
                                                "data_format: {NHWC, NCHW} = NHWC"};
  ops.Add({
      .name = "SpaceToDepth",
      .summary = "Moves each square block of pixels into the channels of one.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = depth_attrs,
      .shape = SpaceToDepthShape,
      .gradient = ByInverse("DepthToSpace"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "DepthToSpace",
      .summary = "Spreads the channels of each pixel over a square block.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = depth_attrs,
      .shape = DepthToSpaceShape,
      .gradient = ByInverse("SpaceToDepth"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "SpaceToBatchND",
      .summary = "Pads with zeros, then makes a batch for each position within a block.",
      .inputs = {"input: T", "block_shape: Tblock_shape", "paddings: Tpaddings"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tblock_shape: index = int32", "Tpaddings: index = int32"},
      .shape = SpaceToBatchShape,
      .gradient = ByInverse("BatchToSpaceND"),
      .on_host = {"block_shape", "paddings"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "BatchToSpaceND",
      .summary = "Interleaves batches into blocks, then crops.",
      .inputs = {"input: T", "block_shape: Tblock_shape", "crops: Tcrops"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tblock_shape: index = int32", "Tcrops: index = int32"},
      .shape = BatchToSpaceShape,
      .gradient = ByInverse("SpaceToBatchND"),
      .on_host = {"block_shape", "crops"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "SpaceToBatch",
      .summary = "SpaceToBatchND for square blocks of images.",
      .inputs = {"input: T", "paddings: Tpaddings"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tpaddings: index = int32", "block_size: int >= 2"},
      .shape = SpaceToBatchShape,
      .gradient = ByInverse("BatchToSpace"),
      .on_host = {"paddings"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "BatchToSpace",
      .summary = "BatchToSpaceND for square blocks of images.",
      .inputs = {"input: T", "crops: Tidx"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tidx: index = int32", "block_size: int >= 2"},
      .shape = BatchToSpaceShape,
      .gradient = ByInverse("SpaceToBatch"),
      .on_host = {"crops"},
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
