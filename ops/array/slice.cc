// Ops that take a block out of a tensor, or put a tensor into a larger one.

#include "core/geometry/strided_slice.h"
#include "ops/array/registration.h"
#include "ops/op_kit.h"
#include "ops/state/update_op.h"

namespace sluice {
namespace internal {
namespace {

absl::Status SliceShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> begin, PerAxisInput(c, 1, input));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> size, PerAxisInput(c, 2, input));
  if (!begin || !size) return c.set_output(0, UnknownLike(input));
  Dims dims = *size;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const Dim start = (*begin)[axis];
    const Dim limit = input.dim(axis);
    if (start < 0 || dims[axis] < -1 ||
        (limit != kUnknownDim && std::max<Dim>(dims[axis], 0) > limit - start)) {
      return InvalidArgument("a slice of size %s from %s reaches outside shape %s along axis %d",
                             Shape(*size), Shape(*begin), input, axis);
    }
    if (dims[axis] == -1 && limit != kUnknownDim) dims[axis] = limit - start;
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

Gradients SliceGradient(const GradientContext& c) {
  const Output before = Cast(c.input(1), DType::kInt32);
  const Output after = ShapeOf(c.input(0)) - ShapeOf(c.output()) - before;
  return {Pad(c.upstream(), Pack({before, after}, /*axis=*/1))};
}

absl::Status PadShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {input.has_rank() ? input.rank() : kUnknownDim, 2},
                                   "a pair for each axis of the input"));
  if (c.num_inputs() > 2) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  const Tensor* paddings = c.input_value(1);
  if (paddings == nullptr || !input.has_rank()) return c.set_output(0, UnknownLike(input));
  const Integers amounts(*paddings);
  Dims dims = input.dims();
  for (int64_t i = 0; i < amounts.size(); ++i) {
    if (amounts[i] < 0)
      return InvalidArgument("a padding is %d, but cannot be negative", amounts[i]);
    dims[i / 2] = AddDims(dims[i / 2], amounts[i]);
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

Gradients PadGradient(const GradientContext& c) {
  const Output before = Unpack(Cast(c.input(1), DType::kInt32), 2, /*axis=*/1).front();
  const Output inside = Slice(c.upstream(), before, ShapeOf(c.input(0)));
  if (c.num_inputs() == 2 || !c.needs(2)) return {inside};
  return {inside, {}, Sum(c.upstream()) - Sum(inside)};
}

// The shape that inputs 1 to 3, with the masks, take out of `input`.
absl::StatusOr<PartialShape> SlicedShape(ShapeContext& c, const PartialShape& input) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape entries, c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, entries, "like begin"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 3, entries, "like begin"));
  const Tensor* begin = c.input_value(1);
  const Tensor* end = c.input_value(2);
  const Tensor* strides = c.input_value(3);
  if (!input.has_rank() || begin == nullptr || end == nullptr || strides == nullptr) {
    return PartialShape::Unknown();
  }
  SLUICE_ASSIGN_OR_RETURN(const StridedSlice slice,
                          ResolveStridedSlice(input.dims(), ToDims(*begin), ToDims(*end),
                                              ToDims(*strides), SliceMasks::From(c.attrs())));
  return PartialShape(slice.output_dims);
}

absl::Status StridedSliceShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape sliced, SlicedShape(c, c.input(0)));
  return c.set_output(0, sliced);
}

absl::Status StridedSliceGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape whole, ShapeInput(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape sliced, SlicedShape(c, whole));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 4, sliced, "like the slice"));
  return c.set_output(0, whole);
}

absl::StatusOr<PartialShape> SliceAssignShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape sliced, SlicedShape(c, c.input(0)));
  const absl::StatusOr<PartialShape> both = BroadcastShapes(c.input(4), sliced);
  if (both.ok() && Merge(*both, sliced)) return c.input(0);
  return InvalidArgument("value has shape %s, which cannot be broadcast to the slice's, %s",
                         c.input(4), sliced);
}

Attrs MasksOf(const GradientContext& c) {
  Attrs masks;
  for (const auto& [name, value] : c.attrs()) {
    if (name.ends_with("_mask")) masks.Set(name, value);
  }
  return masks;
}

Gradients StridedSliceGradient(const GradientContext& c) {
  const auto wide = [](const Output& x) { return Cast(x, DType::kInt64); };
  return {AddOp("StridedSliceGrad",
                {wide(ShapeOf(c.input(0))), wide(c.input(1)), wide(c.input(2)), wide(c.input(3)),
                 c.upstream()},
                MasksOf(c))
              .output()};
}

Gradients StridedSliceGradGradient(const GradientContext& c) {
  const Operation slice =
      AddOp("StridedSlice", {c.upstream(), c.input(1), c.input(2), c.input(3)}, MasksOf(c));
  return {{}, {}, {}, {}, slice.output()};
}

absl::Status SliceUpdateShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SliceAssignShape(c));
  return UnchangedShape(c);
}

Gradients SliceUpdateGradient(const GradientContext& c) {
  std::vector<Operand> operands = {c.upstream(), c.input(1), c.input(2), c.input(3)};
  const Output slice = Apply("StridedSlice", operands, MasksOf(c));
  operands.emplace_back(ZerosLike(c.input(4)));
  return {Apply("TensorStridedSliceUpdate", operands, MasksOf(c)),
          {},
          {},
          {},
          SumToShapeOf(slice, c.input(4))};
}

// Checks that a block of that shape fits into input 0, and that input `start` has its corner.
absl::Status CheckBlockFits(const ShapeContext& c, const PartialShape& block, int start) {
  const PartialShape& whole = c.input(0);
  SLUICE_RETURN_IF_ERROR(InputLike(c, start, {whole.has_rank() ? whole.rank() : kUnknownDim},
                                   "a number for each axis"));
  const auto fits = [](Dim part, Dim size) { return part <= size || size == kUnknownDim; };
  if (!whole.has_rank() || !block.has_rank() ||
      std::ranges::equal(block.dims(), whole.dims(), fits)) {
    return absl::OkStatus();
  }
  return InvalidArgument("a block of shape %s does not fit into shape %s", block, whole);
}

absl::Status DynamicSliceShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape block, ShapeInput(c, 2));
  SLUICE_RETURN_IF_ERROR(CheckBlockFits(c, block, 1));
  return c.set_output(0, block);
}

Gradients DynamicSliceGradient(const GradientContext& c) {
  return {Apply("XlaDynamicUpdateSlice", {ZerosLike(c.input(0)), c.upstream(), c.input(1)})};
}

absl::Status DynamicUpdateShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckBlockFits(c, c.input(1), 2));
  return UnchangedShape(c);
}

Gradients DynamicUpdateGradient(const GradientContext& c) {
  const Output size = Cast(ShapeOf(c.input(1)), c.input(2).dtype());
  return {Apply("XlaDynamicUpdateSlice", {c.upstream(), ZerosLike(c.input(1)), c.input(2)}),
          Apply("XlaDynamicSlice", {c.upstream(), c.input(2), size})};
}

std::vector<std::string> SlicingAttrs() {
  return {"Index: {int16, index}",  "begin_mask: int = 0",    "end_mask: int = 0",
          "ellipsis_mask: int = 0", "new_axis_mask: int = 0", "shrink_axis_mask: int = 0"};
}

std::vector<std::string> StridedSliceAttrs(const char* types = "T: type") {
  std::vector<std::string> attrs = SlicingAttrs();
  attrs.emplace_back(types);
  return attrs;
}

}  // namespace

void RegisterSliceOps(OpRegistry& ops) {
  ops.Add({.name = "Slice",
           .summary = "A block of its input. A size of -1 reaches to the end.",
           .inputs = {"input: T", "begin: Index", "size: Index"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "Index: index"},
           .shape = SliceShape,
           .gradient = SliceGradient,
           .on_host = {"begin", "size"},
           .cost = MovingCost},
          {.reshapes_at_equal_size = true});
  ops.Add({.name = "Pad",
           .summary = "Its input with zeros before and after it along each axis.",
           .inputs = {"input: T", "paddings: Tpaddings"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "Tpaddings: index = int32"},
           .shape = PadShape,
           .gradient = PadGradient,
           .on_host = {"paddings"},
           .cost = MovingCost},
          {.reshapes_at_equal_size = true});
  ops.Add({.name = "PadV2",
           .summary = "Pad, with a given value.",
           .inputs = {"input: T", "paddings: Tpaddings", "constant_values: T"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "Tpaddings: index = int32"},
           .shape = PadShape,
           .gradient = PadGradient,
           .on_host = {"paddings"},
           .cost = MovingCost},
          {.reshapes_at_equal_size = true});
  ops.Add({
      .name = "StridedSlice",
      .summary = "NumPy's basic indexing.",
      .inputs = {"input: T", "begin: Index", "end: Index", "strides: Index"},
      .outputs = {"output: T"},
      .attrs = StridedSliceAttrs("T: {type, variant}"),
      .shape = StridedSliceShape,
      .gradient = StridedSliceGradient,
      .on_host = {"begin", "end", "strides"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "StridedSliceGrad",
      .summary = "Zeros of a shape, with dy where StridedSlice would read.",
      .inputs = {"shape: Index", "begin: Index", "end: Index", "strides: Index", "dy: T"},
      .outputs = {"output: T"},
      .attrs = StridedSliceAttrs(),
      .shape = StridedSliceGradShape,
      .gradient = StridedSliceGradGradient,
      .on_host = {"shape", "begin", "end", "strides"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "TensorStridedSliceUpdate",
      .summary = "A copy of a tensor, with a value where StridedSlice would read.",
      .inputs = {"input: T", "begin: Index", "end: Index", "strides: Index", "value: T"},
      .outputs = {"output: T"},
      .attrs = StridedSliceAttrs(),
      .shape = SliceUpdateShape,
      .gradient = SliceUpdateGradient,
      .on_host = {"begin", "end", "strides"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "XlaDynamicSlice",
      .summary = "A block of its input, which is moved as far as it takes to lie inside.",
      .inputs = {"input: T", "start_indices: Tindices", "size_indices: Tindices"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tindices: index"},
      .shape = DynamicSliceShape,
      .gradient = DynamicSliceGradient,
      .on_host = {"size_indices"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "XlaDynamicUpdateSlice",
      .summary = "A copy of a tensor, with a block where XlaDynamicSlice would read.",
      .inputs = {"input: T", "update: T", "indices: Tindices"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tindices: index"},
      .shape = DynamicUpdateShape,
      .gradient = DynamicUpdateGradient,
      .cost = MovingCost,
  });
  AddUpdateOp(ops, {.reference_name = "StridedSliceAssign",
                    .resource_name = "ResourceStridedSliceAssign",
                    .summary = "Writes a value into a variable, where StridedSlice would read.",
                    .variables = {"ref"},
                    .inputs = {"begin: Index", "end: Index", "strides: Index", "value: T"},
                    .types = "type",
                    .attrs = SlicingAttrs(),
                    .shape = SliceAssignShape,
                    .on_host = {"begin", "end", "strides"},
                    .only_replaces = true});
}

}  // namespace internal

Output Slice(const Output& x, const Operand& begin, const Operand& size) {
  return AddOp("Slice", {x, begin, size}).output();
}

Output Pad(const Output& x, const Operand& paddings) {
  return AddOp("Pad", {x, paddings}).output();
}

}  // namespace sluice
