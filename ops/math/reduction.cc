// Ops that fold the elements along some axes into one.

#include <array>
#include <numeric>

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

// The input's shape with 1 along the reduced axes.
Operand KeptShape(const GradientContext& c) {
  const Output x = c.input(0);
  if (const Tensor* listed = c.input(1).constant_value(); listed != nullptr && x.shape().known()) {
    Dims dims = x.shape().dims();
    for (const int64_t axis : Integers(*listed))
      dims[(axis + std::ssize(dims)) % std::ssize(dims)] = 1;
    return dims;
  }
  const Output rank = RankOf(x);
  const Output axes = FloorMod(Cast(c.input(1), DType::kInt32), rank);
  return DynamicStitch({Range(c.graph(), 0, rank), axes}, {ShapeOf(x), OnesLike(axes)});
}

// Makes a tensor of the output's shape broadcast against the input.
Output Kept(const GradientContext& c, const Output& reduced) {
  const bool broadcasts = c.attr<bool>("keep_dims") || reduced.shape() == PartialShape();
  return broadcasts ? reduced : Reshape(reduced, KeptShape(c));
}

Output Reduce(const char* op, const Output& x, const Operand& axes, bool keep_dims) {
  return AddOp(op, {x, axes}, {{"keep_dims", keep_dims}}).output();
}

Gradients SumGradient(const GradientContext& c) {
  return {BroadcastTo(Kept(c, c.upstream()), ShapeOf(c.input(0)))};
}

Gradients MeanGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  const Dim inputs = ElementCount(c.input(0).shape());
  const Dim outputs = ElementCount(c.output().shape());
  const Operand count =
      inputs > 0 && outputs > 0
          ? Operand(inputs / outputs)
          : Cast(FloorDiv(SizeOf(c.input(0)), Maximum(SizeOf(c.output()), 1)), dy.dtype());
  return {BroadcastTo(Kept(c, dy / count), ShapeOf(c.input(0)))};
}

// The product of the other elements. Dividing the whole product by each would fail at zeros.
Gradients ProdGradient(const GradientContext& c) {
  const Output x = Conjugate(c.input(0));
  const Output is_zero = Equal(x, 0);
  const Output own_zero = Cast(is_zero, x.dtype());
  const Output nonzero = Select(is_zero, 1, x);
  const Output other_zeros = Sum(own_zero, c.input(1), {.keep_dims = true}) - own_zero;
  const Output others = Reduce("Prod", nonzero, c.input(1), /*keep_dims=*/true) / nonzero;
  return {Kept(c, c.upstream()) * Select(Equal(other_zeros, 0), others, 0)};
}

// Elements that tie share the gradient.
Gradients ExtremumGradient(const GradientContext& c) {
  const Output chosen = Cast(Equal(c.input(0), Kept(c, c.output())), c.input(0).dtype());
  return {chosen / Sum(chosen, c.input(1), {.keep_dims = true}) * Kept(c, c.upstream())};
}

Gradients NormGradient(const GradientContext& c) {
  return {c.input(0) * Kept(c, c.upstream() / c.output())};
}

struct ReductionOp {
  const char* name;
  const char* summary;
  const char* types;
  Gradients (*gradient)(const GradientContext&);  // Null for those of bools.
  bool keeps_a_lone_element = true;
};

constexpr auto kReductionOps = std::to_array<ReductionOp>({
    {"Sum", "The sum", "{numeric, complex}", SumGradient},
    {"Mean", "The mean", "{numeric, complex}", MeanGradient},
    {"Prod", "The product", "{numeric, complex}", ProdGradient},
    {"Max", "The greatest element", "numeric", ExtremumGradient},
    {"Min", "The least element", "numeric", ExtremumGradient},
    {"EuclideanNorm", "The root of the sum of squares", "{numeric, complex}", NormGradient, false},
    {"All", "Whether all are true", "bool", nullptr},
    {"Any", "Whether any is true", "bool", nullptr},
});

Operand AllAxes(const Output& x) {
  if (!x.shape().has_rank()) return Range(x.graph(), 0, RankOf(x));
  Dims axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

void RegisterReductionOps(OpRegistry& ops) {
  for (const ReductionOp& op : kReductionOps) {
    const std::string type = op.gradient != nullptr ? "T" : "bool";
    std::vector<std::string> attrs = {"Tidx: index = int32", "keep_dims: bool = false"};
    if (type == "T") attrs.push_back(std::string("T: ") + op.types);
    ops.Add({.name = op.name,
             .summary = absl::StrFormat("%s along some axes.", op.summary),
             .inputs = {"input: " + type, "reduction_indices: Tidx"},
             .outputs = {"output: " + type},
             .attrs = std::move(attrs),
             .shape = ReductionShape,
             .gradient = op.gradient,
             .on_host = {"reduction_indices"}},
            {.reshapes_at_equal_size = op.keeps_a_lone_element});
  }
  ops.Add({
      .name = "L2Loss",
      .summary = "Half the sum of the squares of all elements.",
      .inputs = {"t: T"},
      .outputs = {"output: T"},
      .attrs = {"T: floating"},
      .shape = ScalarShape,
      .gradient = [](const GradientContext& c) { return Gradients{c.input(0) * c.upstream()}; },
  });
}

}  // namespace internal

Output Sum(const Output& x) { return Sum(x, internal::AllAxes(x)); }
Output Mean(const Output& x) { return Mean(x, internal::AllAxes(x)); }
Output Max(const Output& x) { return Max(x, internal::AllAxes(x)); }

Output Sum(const Output& x, const Operand& axes, const ReduceOptions& options) {
  return internal::Reduce("Sum", x, axes, options.keep_dims);
}

Output Mean(const Output& x, const Operand& axes, const ReduceOptions& options) {
  return internal::Reduce("Mean", x, axes, options.keep_dims);
}

Output Max(const Output& x, const Operand& axes, const ReduceOptions& options) {
  return internal::Reduce("Max", x, axes, options.keep_dims);
}

}  // namespace sluice
