// Ops that give the same elements another shape.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status ReshapeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> wanted, IntegersInput(c, 1));
  if (!wanted) return c.set_output(0, UnknownOfRank(ElementCount(c.input(1))));
  Dims dims = *wanted;
  if (std::ranges::count(dims, -1) > 1 || std::ranges::any_of(dims, [](Dim d) { return d < -1; })) {
    return InvalidArgument("shape is %s, but only one size may be -1, and none less", Shape(dims));
  }
  const Dim size = ElementCount(c.input(0));
  if (auto* const open = std::ranges::find(dims, -1); open != dims.end() && size != kUnknownDim) {
    // With a 0 among the other sizes, TensorFlow matches up the sizes that are not 0.
    const bool has_zero = std::ranges::count(dims, 0) > 0;
    const auto product = [&](Dims factors) {
      if (has_zero) std::ranges::replace(factors, 0, 1);
      return ElementCount(PartialShape(std::move(factors)));
    };
    *open = 1;
    const Dim total = product(c.input(0).dims());
    *open = total == kUnknownDim ? total : total / product(dims);
  }
  if (!Compatible(size, ElementCount(PartialShape(dims)))) {
    return InvalidArgument("the %d elements of a tensor of shape %s do not fill the shape %s", size,
                           c.input(0), Shape(*wanted));
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

absl::Status ExpandDimsShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> wanted, IntegerInput(c, 1));
  if (!input.has_rank()) return absl::OkStatus();
  if (!wanted) return c.set_output(0, PartialShape::OfRank(input.rank() + 1));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*wanted, input.rank() + 1));
  Dims dims = input.dims();
  dims.insert(dims.begin() + axis, 1);
  return c.set_output(0, PartialShape(std::move(dims)));
}

absl::Status SqueezeShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  const auto listed = c.attr<std::vector<int64_t>>("squeeze_dims");
  if (!input.has_rank() || (listed.empty() && !input.known())) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(listed, input.rank()));
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes[axis] && !Compatible(input.dim(axis), 1)) {
      return InvalidArgument("axis %d of shape %s cannot be squeezed: its size is not 1", axis,
                             input);
    }
    if (listed.empty() ? input.dim(axis) != 1 : !axes[axis]) dims.push_back(input.dim(axis));
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

Gradients ReshapeGradient(const GradientContext& c) {
  return {Reshape(c.upstream(), ShapeOf(c.input(0)))};
}

}  // namespace

void RegisterReshapeOps(OpRegistry& ops) {
  ops.Add({.name = "Reshape",
           .summary = "The same elements in another shape, of which one size may be -1.",
           .inputs = {"tensor: T", "shape: Tshape"},
           .outputs = {"output: T"},
           .attrs = {"T: {type, variant}", "Tshape: index = int32"},
           .shape = ReshapeShape,
           .gradient = ReshapeGradient,
           .on_host = {"shape"},
           .cost = NoCost},
          {.reshapes_at_equal_size = true});
  ops.Add({.name = "ExpandDims",
           .summary = "Inserts an axis of size 1.",
           .inputs = {"input: T", "dim: Tdim"},
           .outputs = {"output: T"},
           .attrs = {"T: {type, variant}", "Tdim: index = int32"},
           .shape = ExpandDimsShape,
           .gradient = ReshapeGradient,
           .on_host = {"dim"},
           .cost = NoCost},
          {.reshapes_at_equal_size = true});
  ops.Add({.name = "Squeeze",
           .summary = "Removes axes of size 1: those listed, or all.",
           .inputs = {"input: T"},
           .outputs = {"output: T"},
           .attrs = {"T: {type, variant}", "squeeze_dims: list(int) = []"},
           .shape = SqueezeShape,
           .gradient = ReshapeGradient,
           .cost = NoCost},
          {.reshapes_at_equal_size = true});
}

}  // namespace internal

Output Reshape(const Output& x, const Operand& shape) {
  return AddOp("Reshape", {x, shape}).output();
}

Output ExpandDims(const Output& x, const Operand& axis) {
  return AddOp("ExpandDims", {x, axis}).output();
}

Output Squeeze(const Output& x, const Dims& axes) {
  return AddOp("Squeeze", {x}, {{"squeeze_dims", std::vector(axes.begin(), axes.end())}}).output();
}

}  // namespace sluice
