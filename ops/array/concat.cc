// Ops that join tensors along an axis, or take one apart.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The shape of `parts` joined along the axis that input `axis_input` gives.
absl::StatusOr<PartialShape> Concatenated(ShapeContext& c, int axis_input,
                                          absl::Span<const PartialShape> parts) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> wanted, IntegerInput(c, axis_input));
  const auto* const ranked = std::ranges::find_if(parts, &PartialShape::has_rank);
  if (ranked == parts.end()) return PartialShape::Unknown();
  PartialShape common = UnknownLike(*ranked);
  if (!wanted) return common;
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*wanted, common.rank()));
  Dim total = 0;
  for (const PartialShape& part : parts) {
    total = AddDims(total, part.dim(axis));
    if (!part.has_rank()) continue;
    Dims others = part.dims();
    if (axis < part.rank()) others[axis] = kUnknownDim;
    const std::optional<PartialShape> merged = Merge(common, PartialShape(std::move(others)));
    if (!merged) {
      return InvalidArgument(
          "shapes %s and %s cannot be joined: they may differ along axis %d only", *ranked, part,
          axis);
    }
    common = *merged;
  }
  Dims dims = common.dims();
  dims[axis] = total;
  return PartialShape(std::move(dims));
}

// Concat takes its axis first, and ConcatV2 last.
template <int kFirstValue>
absl::Status ConcatShape(ShapeContext& c) {
  const int count = c.num_inputs() - 1;
  std::vector<PartialShape> parts(count);
  for (int i = 0; i < count; ++i) parts[i] = c.input(kFirstValue + i);
  SLUICE_ASSIGN_OR_RETURN(const PartialShape joined,
                          Concatenated(c, kFirstValue == 0 ? count : 0, parts));
  return c.set_output(0, joined);
}

template <int kFirstValue>
Gradients ConcatGradient(const GradientContext& c) {
  const int count = c.num_inputs() - 1;
  std::vector<Operand> operands = {Cast(c.input(kFirstValue == 0 ? count : 0), DType::kInt32)};
  for (int i = 0; i < count; ++i) operands.emplace_back(ShapeOf(c.input(kFirstValue + i)));
  const Operation offsets = AddOp("ConcatOffset", operands);
  const Output dy = c.upstream();
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < count; ++i) {
    if (!c.needs(kFirstValue + i)) continue;
    gradients[kFirstValue + i] = Slice(dy, offsets.output(i), operands[1 + i]);
  }
  return gradients;
}

absl::Status ConcatOffsetShape(ShapeContext& c) {
  std::vector<PartialShape> parts(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(parts[i], ShapeInput(c, 1 + i));
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape joined, Concatenated(c, 0, parts));
  return SetAllOutputs(c, {joined.has_rank() ? joined.rank() : kUnknownDim});
}

absl::Status SplitShape(ShapeContext& c) {
  const PartialShape& value = c.input(1);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> wanted, IntegerInput(c, 0));
  if (!wanted || !value.has_rank()) return SetAllOutputs(c, UnknownLike(value));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*wanted, value.rank()));
  Dims dims = value.dims();
  if (dims[axis] != kUnknownDim) {
    if (dims[axis] % c.num_outputs() != 0) {
      return InvalidArgument("axis %d of shape %s does not split into %d equal parts", axis, value,
                             c.num_outputs());
    }
    dims[axis] /= c.num_outputs();
  }
  return SetAllOutputs(c, PartialShape(std::move(dims)));
}

// One size may be -1, for what the others leave.
absl::Status SplitVShape(ShapeContext& c) {
  const PartialShape& value = c.input(0);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {c.num_outputs()}, "a size for each part"));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> sizes, IntegersInput(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> wanted, IntegerInput(c, 2));
  if (!sizes || !wanted || !value.has_rank()) return SetAllOutputs(c, UnknownLike(value));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*wanted, value.rank()));
  const Dim whole = value.dim(axis);
  const int64_t open_sizes = std::ranges::count(*sizes, -1);
  Dim given = 0;
  for (const Dim size : *sizes) given = AddDims(given, std::max<Dim>(size, 0));
  const bool adds_up = whole == kUnknownDim || (open_sizes > 0 ? given <= whole : given == whole);
  if (!adds_up || open_sizes > 1 || std::ranges::min(*sizes) < -1) {
    return InvalidArgument("axis %d of shape %s does not split into parts of sizes %s", axis, value,
                           Shape(*sizes));
  }
  Dims dims = value.dims();
  for (int i = 0; i < c.num_outputs(); ++i) {
    dims[axis] = (*sizes)[i] == -1 && whole != kUnknownDim ? whole - given : (*sizes)[i];
    SLUICE_RETURN_IF_ERROR(c.set_output(i, PartialShape(dims)));
  }
  return absl::OkStatus();
}

std::vector<Operand> AllUpstream(const GradientContext& c) {
  std::vector<Operand> all;
  all.reserve(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) all.emplace_back(c.upstream(i));
  return all;
}

Gradients SplitGradient(const GradientContext& c) {
  return {{}, Concat(AllUpstream(c), c.input(0))};
}

Gradients SplitVGradient(const GradientContext& c) { return {Concat(AllUpstream(c), c.input(2))}; }

absl::Status PackShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape each, CommonShape(c));
  if (!each.has_rank()) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), each.rank() + 1));
  Dims dims = each.dims();
  dims.insert(dims.begin() + axis, c.num_inputs());
  return c.set_output(0, PartialShape(std::move(dims)));
}

Gradients PackGradient(const GradientContext& c) {
  const std::vector<Output> parts =
      Unpack(c.upstream(), c.num_inputs(), static_cast<int>(c.attr<int64_t>("axis")));
  return {parts.begin(), parts.end()};
}

absl::Status ParallelConcatShape(ShapeContext& c) {
  const auto whole = c.attr<PartialShape>("shape");
  if (!whole.known() || whole.dim(0) != c.num_inputs()) {
    return InvalidArgument("shape is %s, but must be known, with a row for each input", whole);
  }
  for (int i = 0; i < c.num_inputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(
        InputLike(c, i, JoinShapes({1}, DropAxes(whole, 1)), "one row of the result"));
  }
  return DeclaredShape(c);
}

Gradients ParallelConcatGradient(const GradientContext& c) {
  const std::vector<Output> rows = Split(c.upstream(), c.num_inputs(), 0);
  return {rows.begin(), rows.end()};
}

absl::Status UnpackShape(ShapeContext& c) {
  const PartialShape& value = c.input(0);
  if (!value.has_rank()) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), value.rank()));
  if (!Compatible(value.dim(axis), c.num_outputs())) {
    return InvalidArgument("num is %d, but shape %s has %d along axis %d", c.num_outputs(), value,
                           value.dim(axis), axis);
  }
  Dims dims = value.dims();
  dims.erase(dims.begin() + axis);
  return SetAllOutputs(c, PartialShape(std::move(dims)));
}

Gradients UnpackGradient(const GradientContext& c) {
  return {Pack(AllUpstream(c), static_cast<int>(c.attr<int64_t>("axis")))};
}

}  // namespace

void RegisterConcatOps(OpRegistry& ops) {
  ops.Add({
      .name = "Concat",
      .summary = "The older form of ConcatV2, with the axis first.",
      .inputs = {"concat_dim: int32", "values: N * T"},
      .outputs = {"output: T"},
      .attrs = {"N: int >= 1", "T: type"},
      .shape = ConcatShape<1>,
      .gradient = ConcatGradient<1>,
      .on_host = {"concat_dim"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ConcatV2",
      .summary = "Joins tensors along an axis that they have.",
      .inputs = {"values: N * T", "axis: Tidx"},
      .outputs = {"output: T"},
      .attrs = {"N: int >= 1", "T: {type, variant}", "Tidx: index = int32"},
      .shape = ConcatShape<0>,
      .gradient = ConcatGradient<0>,
      .on_host = {"axis"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ParallelConcat",
      .summary = "Joins tensors of one row each.",
      .inputs = {"values: N * T"},
      .outputs = {"output: T"},
      .attrs = {"N: int >= 1", "T: type", "shape: shape"},
      .shape = ParallelConcatShape,
      .gradient = ParallelConcatGradient,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ConcatOffset",
      .summary = "Where tensors of these shapes start in their concatenation.",
      .inputs = {"concat_dim: int32", "shape: N * shape_type"},
      .outputs = {"offset: N * shape_type"},
      .attrs = {"N: int >= 1", "shape_type: index = int32"},
      .shape = ConcatOffsetShape,
      .on_host = {"concat_dim", "shape", "offset"},
  });
  ops.Add({
      .name = "Split",
      .summary = "Cuts a tensor into equal parts along an axis.",
      .inputs = {"split_dim: int32", "value: T"},
      .outputs = {"output: num_split * T"},
      .attrs = {"num_split: int >= 1", "T: type"},
      .shape = SplitShape,
      .gradient = SplitGradient,
      .on_host = {"split_dim"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "SplitV",
      .summary = "Cuts a tensor into parts of given sizes along an axis.",
      .inputs = {"value: T", "size_splits: Tlen", "split_dim: int32"},
      .outputs = {"output: num_split * T"},
      .attrs = {"num_split: int >= 1", "T: type", "Tlen: {int8, index} = int64"},
      .shape = SplitVShape,
      .gradient = SplitVGradient,
      .on_host = {"size_splits", "split_dim"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "Pack",
      .summary = "Stacks tensors of one shape along a new axis.",
      .inputs = {"values: N * T"},
      .outputs = {"output: T"},
      .attrs = {"N: int >= 1", "T: {type, variant}", "axis: int = 0"},
      .shape = PackShape,
      .gradient = PackGradient,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "Unpack",
      .summary = "The slices of a tensor along an axis, without that axis.",
      .inputs = {"value: T"},
      .outputs = {"output: num * T"},
      .attrs = {"num: int >= 0", "T: {type, variant}", "axis: int = 0"},
      .shape = UnpackShape,
      .gradient = UnpackGradient,
      .cost = MovingCost,
  });
}

}  // namespace internal

Output Concat(absl::Span<const Operand> values, const Operand& axis) {
  const GraphBuilder graph = GraphBuilder::Of(values).Named("concat");
  // TensorFlow would refuse a ConcatV2 of one tensor.
  if (values.size() == 1) return graph.AddOp("Identity", values).output();
  std::vector<Operand> operands(values.begin(), values.end());
  operands.push_back(axis);
  return graph.AddOp("ConcatV2", operands).output();
}

Output Pack(absl::Span<const Operand> values, int axis) {
  return AddOp("Pack", values, {{"axis", axis}}).output();
}

std::vector<Output> Unpack(const Output& x, int count, int axis) {
  return internal::OutputsOf(AddOp("Unpack", {x}, {{"num", count}, {"axis", axis}}), count);
}

std::vector<Output> Split(const Output& x, int count, const Operand& axis) {
  return internal::OutputsOf(AddOp("Split", {axis, x}, {{"num_split", count}}), count);
}

}  // namespace sluice
