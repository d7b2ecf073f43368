// Ops that normalise along the last axis.

#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status CheckNorm(const ShapeContext& c) {
  const auto epsilon = c.attr<float>("epsilon");
  if (epsilon >= 0) return c.input(0, Rank::AtLeast(1)).status();
  return InvalidArgument("epsilon is %g, but must be at least 0", epsilon);
}

absl::Status NormShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckNorm(c));
  return SameShape(c);
}

absl::Status RmsNormMulAddShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CheckNorm(c));
  const PartialShape& x = c.input(0);
  for (const int input : {1, 2}) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape tile,
                            c.input(input, Rank::AtMost(x.has_rank() ? x.rank() : kMaxRank)));
    for (int axis = -tile.rank(); axis < 0; ++axis) {
      if (x.dim(axis) <= 0 || tile.dim(axis) == kUnknownDim) continue;
      if (tile.dim(axis) == 0 || x.dim(axis) % tile.dim(axis) != 0) {
        return InvalidArgument("%s has shape %s, which cannot be tiled to x's %s",
                               c.input_name(input), tile, x);
      }
    }
  }
  return UnchangedShape(c);
}

Output RowMean(const Output& x) { return Mean(x, -1, {.keep_dims = true}); }
Output RowSum(const Output& x) { return Sum(x, -1, {.keep_dims = true}); }

Output ThroughRmsNorm(const GradientContext& c, const Output& gradient, const Output& x) {
  return Apply("RmsNormGrad", {gradient, x}, DeclaredAttrs(c));
}

Gradients RmsNormGradient(const GradientContext& c) {
  return {ThroughRmsNorm(c, c.upstream(), c.input(0))};
}

Gradients LayerNormGradient(const GradientContext& c) {
  const Output by_centred = ThroughRmsNorm(c, c.upstream(), c.input(0) - RowMean(c.input(0)));
  return {by_centred - RowMean(by_centred)};
}

Gradients L2NormGradient(const GradientContext& c) {
  const auto epsilon = c.attr<float>("epsilon");
  const Output length = Apply("EuclideanNorm", {c.input(0), -1}, {{"keep_dims", true}});
  const Output along = Select(Less(epsilon, length), RowSum(c.upstream() * c.output()), 0);
  return {(c.upstream() - (c.output() * along)) / Maximum(length, epsilon)};
}

Gradients RmsNormGradGradient(const GradientContext& c) {
  const Output u = c.upstream();
  const Output g = c.input(0);
  const Output x = c.input(1);
  const Output y = Apply("RmsNorm", {x}, DeclaredAttrs(c));
  const Output uy = RowMean(u * y);
  const Output gy = RowMean(g * y);
  const Output terms = (y * ((3 * uy * gy) - RowMean(u * g))) - (u * gy) - (g * uy);
  return {ThroughRmsNorm(c, u, x), terms / (RowMean(Square(x)) + c.attr<float>("epsilon"))};
}

// An operand that is tiled to the shape of x.
class Tiling {
 public:
  Tiling(Output operand, const Output& x)
      : operand_(std::move(operand)),
        tile_(
            Concat({Fill(x.graph(), Reshape(RankOf(x) - RankOf(operand_), {1}), Tensor::Scalar(1)),
                    ShapeOf(operand_)},
                   0)),
        multiples_(FloorDiv(ShapeOf(x), Maximum(tile_, 1))) {}

  Output Tiled() const { return Tile(Reshape(operand_, tile_), multiples_); }
  Output SumOfTiles(const Output& gradient) const {
    const Output split = Reshape(Pack({multiples_, tile_}, /*axis=*/1), {-1});
    return Reshape(Sum(Reshape(gradient, split), Range(split.graph(), 0, SizeOf(split), 2)),
                   ShapeOf(operand_));
  }

 private:
  Output operand_;
  Output tile_;
  Output multiples_;
};

Gradients RmsNormMulAddGradient(const GradientContext& c) {
  const Output x = c.input(0);
  const Tiling scale(c.input(1), x);
  return {ThroughRmsNorm(c, c.upstream() * scale.Tiled(), x),
          scale.SumOfTiles(c.upstream() * Apply("RmsNorm", {x}, DeclaredAttrs(c))),
          Tiling(c.input(2), x).SumOfTiles(c.upstream())};
}

}  // namespace

void RegisterNormOps(OpRegistry& ops) {
  const auto add = [&](OpSpec spec) {
    spec.outputs = {"y: T"};
    spec.attrs = {"T: floating",
                  spec.name == "L2Norm" ? "epsilon: float = 1e-12" : "epsilon: float = 1e-6"};
    ops.Add(std::move(spec));
  };
  add({
      .name = "LayerNorm",
      .summary = "Each row less its mean, over the root of its variance plus epsilon.",
      .inputs = {"x: T"},
      .shape = NormShape,
      .gradient = LayerNormGradient,
  });
  add({
      .name = "L2Norm",
      .summary = "Each row over its length, or over epsilon if that is greater.",
      .inputs = {"x: T"},
      .shape = NormShape,
      .gradient = L2NormGradient,
  });
  add({
      .name = "RmsNorm",
      .summary = "Each row over the root of its mean square plus epsilon.",
      .inputs = {"x: T"},
      .shape = NormShape,
      .gradient = RmsNormGradient,
  });
  add({
      .name = "RmsNormGrad",
      .summary = "Takes a gradient back through RmsNorm.",
      .inputs = {"grad: T", "x: T"},
      .shape = NormShape,
      .gradient = RmsNormGradGradient,
  });
  add({
      .name = "RmsNormMulAdd",
      .summary = "RmsNorm(x) * scale + offset, with the last two tiled to x's shape.",
      .inputs = {"x: T", "scale: T", "offset: T"},
      .shape = RmsNormMulAddShape,
      .gradient = RmsNormMulAddGradient,
  });
  add({
      .name = "_LayerNormMulAdd",
      .summary = "LayerNorm(x) * scale + offset, with the last two tiled to x's shape.",
      .inputs = {"x: T", "scale: T", "offset: T"},
      .shape = RmsNormMulAddShape,
  });
}

}  // namespace sluice::internal
