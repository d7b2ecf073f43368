// Ops that repeat or reorder a whole tensor.

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status TransposeShape(ShapeContext& c) {
  const PartialShape& x = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> permutation, PerAxisInput(c, 1, x));
  if (!permutation) return c.set_output(0, UnknownLike(x));
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(*permutation, x.rank()));
  if (axes.count() != permutation->size()) {
    return InvalidArgument("perm is %s, which names an axis twice", Shape(*permutation));
  }
  Dims dims;
  for (const Dim axis : *permutation) dims.push_back(x.dim(static_cast<int>(axis)));
  return c.set_output(0, PartialShape(std::move(dims)));
}

Gradients TransposeGradient(const GradientContext& c) {
  const Output permutation = c.input(1);
  const Output from_the_front =
      FloorMod(permutation, Cast(SizeOf(permutation), permutation.dtype()));
  return {Transpose(c.upstream(), AddOp("InvertPermutation", {from_the_front}).output())};
}

Gradients ConjugateTransposeGradient(const GradientContext& c) {
  return {Conjugate(TransposeGradient(c).front().values)};
}

absl::Status InvertPermutationShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(1)));
  return c.set_output(0, x);
}

absl::Status BroadcastToShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape wanted, ShapeInput(c, 1));
  const absl::StatusOr<PartialShape> both = BroadcastShapes(c.input(0), wanted);
  if (!both.ok() || !Merge(*both, wanted)) {
    return InvalidArgument("shape %s cannot be broadcast to %s", c.input(0), wanted);
  }
  return c.set_output(0, wanted);
}

Gradients BroadcastToGradient(const GradientContext& c) {
  return {SumToShapeOf(c.upstream(), c.input(0))};
}

absl::Status TileShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> multiples, PerAxisInput(c, 1, input));
  if (!multiples) return c.set_output(0, UnknownLike(input));
  SLUICE_RETURN_IF_ERROR(ShapeInput(c, 1));
  Dims dims(input.rank());
  std::ranges::transform(input.dims(), *multiples, dims.begin(), MultiplyDims);
  return c.set_output(0, PartialShape(std::move(dims)));
}

// Each axis of the output splits into (which copy, where in it), and the copies are summed.
Gradients TileGradient(const GradientContext& c) {
  const Output split =
      Reshape(Pack({Cast(c.input(1), DType::kInt32), ShapeOf(c.input(0))}, /*axis=*/1), {-1});
  return {Sum(Reshape(c.upstream(), split), Range(c.graph(), 0, SizeOf(split), 2))};
}

}  // namespace

void RegisterRearrangeOps(OpRegistry& ops) {
  ops.Add({
      .name = "Transpose",
      .summary = "Reorders the axes: axis i of the output is axis perm[i] of the input.",
      .inputs = {"x: T", "perm: Tperm"},
      .outputs = {"y: T"},
      .attrs = {"T: type", "Tperm: index = int32"},
      .shape = TransposeShape,
      .gradient = TransposeGradient,
      .on_host = {"perm"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "ConjugateTranspose",
      .summary = "Transpose, with each element conjugated.",
      .inputs = {"x: T", "perm: Tperm"},
      .outputs = {"y: T"},
      .attrs = {"T: type", "Tperm: index = int32"},
      .shape = TransposeShape,
      .gradient = ConjugateTransposeGradient,
      .on_host = {"perm"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "InvertPermutation",
      .summary = "The y for which y[x[i]] is i.",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: index = int32"},
      .shape = InvertPermutationShape,
      .on_host = {"x", "y"},
  });
  ops.Add({.name = "BroadcastTo",
           .summary = "Stretches axes of size 1, and adds axes in front, to reach a shape.",
           .inputs = {"input: T", "shape: Tidx"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "Tidx: index = int32"},
           .shape = BroadcastToShape,
           .gradient = BroadcastToGradient,
           .on_host = {"shape"},
           .cost = MovingCost},
          {.reshapes_at_equal_size = true});
  ops.Add({.name = "Tile",
           .summary = "Repeats its input along each axis.",
           .inputs = {"input: T", "multiples: Tmultiples"},
           .outputs = {"output: T"},
           .attrs = {"T: type", "Tmultiples: index = int32"},
           .shape = TileShape,
           .gradient = TileGradient,
           .on_host = {"multiples"},
           .cost = MovingCost},
          {.reshapes_at_equal_size = true});
}

}  // namespace internal

Output Transpose(const Output& x, const Operand& permutation) {
  return AddOp("Transpose", {x, permutation}).output();
}

Output BroadcastTo(const Output& x, const Operand& shape) {
  return AddOp("BroadcastTo", {x, shape}).output();
}

Output Tile(const Output& x, const Operand& multiples) {
  return AddOp("Tile", {x, multiples}).output();
}

}  // namespace sluice
