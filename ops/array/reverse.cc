// Ops that flip, rotate or reflect a tensor along its axes.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status ReverseShape(ShapeContext& c) {
  const PartialShape& tensor = c.input(0);
  SLUICE_RETURN_IF_ERROR(
      InputLike(c, 1, {tensor.has_rank() ? tensor.rank() : kUnknownDim}, "a flag for each axis"));
  return UnchangedShape(c);
}

absl::Status ReverseV2Shape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> listed, IntegersInput(c, 1));
  if (listed && c.input(0).has_rank()) {
    SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(*listed, c.input(0).rank()));
    if (axes.count() != listed->size()) {
      return InvalidArgument("axis is %s, which names an axis twice", Shape(*listed));
    }
  }
  return UnchangedShape(c);
}

absl::Status ReverseSequenceShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  if (!input.has_rank()) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const int time, NormalizeAxis(c.attr<int64_t>("seq_dim"), input.rank()));
  SLUICE_ASSIGN_OR_RETURN(const int batch,
                          NormalizeAxis(c.attr<int64_t>("batch_dim"), input.rank()));
  if (time == batch) return InvalidArgument("seq_dim and batch_dim are both axis %d", time);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {input.dim(batch)}, "a length for each sequence"));
  return UnchangedShape(c);
}

absl::Status RollShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(1)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, c.input(2), "like axis"));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> axes, IntegersInput(c, 2));
  if (axes && input.has_rank()) SLUICE_RETURN_IF_ERROR(NormalizeAxes(*axes, input.rank()));
  return UnchangedShape(c);
}

Gradients RollGradient(const GradientContext& c) {
  return {Apply("Roll", {c.upstream(), -c.input(1), c.input(2)})};
}

// The gradient form takes the padded tensor, and gives the shape before the padding.
template <bool kIsGradient>
absl::Status MirrorPadShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {input.has_rank() ? input.rank() : kUnknownDim, 2},
                                   "a pair for each axis of the input"));
  const Tensor* paddings = c.input_value(1);
  if (paddings == nullptr || !input.has_rank()) return c.set_output(0, UnknownLike(input));
  const Dims amounts = ToDims(*paddings);
  const auto mode = c.attr<std::string>("mode");
  Dims dims = input.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const auto [least, most] = std::minmax(amounts[2 * axis], amounts[(2 * axis) + 1]);
    if (least < 0) return InvalidArgument("a padding is %d, but cannot be negative", least);
    if (dims[axis] == kUnknownDim || most == 0) continue;
    const Dim both = AddDims(least, most);
    const Dim core = kIsGradient ? dims[axis] - both : dims[axis];
    if (mode == "REFLECT" ? most >= core : most > core) {
      return InvalidArgument("a padding of %d is too wide for %s along axis %d of shape %s", most,
                             mode, axis, input);
    }
    dims[axis] = kIsGradient ? core : AddDims(core, both);
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

}  // namespace

void RegisterReverseOps(OpRegistry& ops) {
  ops.Add({
      .name = "Reverse",
      .summary = "The older form of ReverseV2, with a flag for each axis.",
      .inputs = {"tensor: T", "dims: bool"},
      .outputs = {"output: T"},
      .attrs = {"T: type"},
      .shape = ReverseShape,
      .gradient = OnUpstream("Reverse"),
      .on_host = {"dims"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ReverseV2",
      .summary = "Flips a tensor along some axes.",
      .inputs = {"tensor: T", "axis: Tidx"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tidx: index = int32"},
      .shape = ReverseV2Shape,
      .gradient = OnUpstream("ReverseV2"),
      .on_host = {"axis"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ReverseSequence",
      .summary = "Flips each sequence of a batch up to its own length.",
      .inputs = {"input: T", "seq_lengths: Tlen"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tlen: index = int64", "seq_dim: int", "batch_dim: int = 0"},
      .shape = ReverseSequenceShape,
      .gradient = OnUpstream("ReverseSequence"),
      .cost = MovingCost,
  });
  ops.Add({
      .name = "Roll",
      .summary = "Shifts elements along some axes. Those that pass the end come in at the start.",
      .inputs = {"input: T", "shift: Tshift", "axis: Taxis"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tshift: index", "Taxis: index"},
      .shape = RollShape,
      .gradient = RollGradient,
      .on_host = {"shift", "axis"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "MirrorPad",
      .summary = "Pads a tensor with its mirror image. SYMMETRIC repeats the edge.",
      .inputs = {"input: T", "paddings: Tpaddings"},
      .outputs = {"output: T"},
      .attrs = {"T: type", "Tpaddings: index = int32", "mode: {REFLECT, SYMMETRIC}"},
      .shape = MirrorPadShape<false>,
      .gradient = OnUpstream("MirrorPadGrad"),
      .on_host = {"paddings"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "MirrorPadGrad",
      .summary = "Adds each element of the padding to the one that it is an image of.",
      .inputs = {"input: T", "paddings: Tpaddings"},
      .outputs = {"output: T"},
      .attrs = {"T: {numeric, complex}", "Tpaddings: index = int32", "mode: {REFLECT, SYMMETRIC}"},
      .shape = MirrorPadShape<true>,
      .gradient = OnUpstream("MirrorPad"),
      .on_host = {"paddings"},
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
