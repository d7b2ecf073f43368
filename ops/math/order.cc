// Ops that tell where elements stand in an order.

#include "ops/math/registration.h"
#include "ops/op_kit.h"

namespace sluice {
namespace internal {
namespace {

absl::Status ArgExtremumShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> wanted, IntegerInput(c, 1));
  if (!input.has_rank()) return absl::OkStatus();
  if (!wanted) return c.set_output(0, UnknownOfRank(input.rank() - 1));
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*wanted, input.rank()));
  if (input.dim(axis) == 0) {
    return InvalidArgument("shape %s has no elements to choose from along axis %d", input, axis);
  }
  Dims dims = input.dims();
  dims.erase(dims.begin() + axis);
  return c.set_output(0, PartialShape(std::move(dims)));
}

// The older form has k as an attr.
absl::Status TopKShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(const Dim k, c.num_inputs() > 1 ? SizeInput(c, 1) : c.attr<int64_t>("k"));
  if (input.dim(-1) != kUnknownDim && k > input.dim(-1)) {
    return InvalidArgument("k is %d, but the rows of shape %s are shorter", k, input);
  }
  return SetAllOutputs(c, JoinShapes(DropLastAxes(input, 1), {k}));
}

Gradients TopKGradient(const GradientContext& c) {
  const Output places = Cast(c.output(1), DType::kInt64);
  return {GradientOfMove(c.input(0), c.upstream(), [&](const Output& x) {
    const Output row_starts = Apply("Min", {x, -1}, {{"keep_dims", true}});
    return Cast(row_starts, DType::kInt64) + places;
  })};
}

absl::Status ApproxTopKShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(1)));
  if (const auto recall = c.attr<float>("recall_target"); !(recall > 0 && recall <= 1)) {
    return InvalidArgument("recall_target is %g, but must be in (0, 1]", recall);
  }
  if (!input.has_rank()) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const int axis,
                          NormalizeAxis(c.attr<int64_t>("reduction_dimension"), input.rank()));
  Dims dims = input.dims();
  dims[axis] = c.attr<int64_t>("k");
  if (input.dim(axis) != kUnknownDim && dims[axis] > input.dim(axis)) {
    return InvalidArgument("k is %d, but shape %s is shorter along axis %d", dims[axis], input,
                           axis);
  }
  return SetAllOutputs(c, PartialShape(std::move(dims)));
}

Gradients ApproxTopKGradient(const GradientContext& c) {
  const Output axis = FloorMod(c.attr<int64_t>("reduction_dimension"), RankOf(c.input(0)));
  const Output strides =
      Apply("Cumprod", {ShapeOf(c.input(0)), 0}, {{"exclusive", true}, {"reverse", true}});
  return {GradientOfMove(c.input(0), c.upstream(), [&](const Output& x) {
    return Apply("Min", {x, axis}, {{"keep_dims", true}}) + (c.output(1) * Gather(strides, axis));
  })};
}

absl::Status NthElementShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(const Dim n, SizeInput(c, 1));
  if (input.dim(-1) != kUnknownDim && n >= input.dim(-1)) {
    return InvalidArgument("n is %d, but the rows of shape %s end before that", n, input);
  }
  return c.set_output(0, DropLastAxes(input, 1));
}

// Elements that tie share the gradient.
Gradients NthElementGradient(const GradientContext& c) {
  const Output is_chosen = Cast(Equal(c.input(0), ExpandDims(c.output(), -1)), c.output().dtype());
  return {is_chosen * ExpandDims(c.upstream() / Sum(is_chosen, -1), -1)};
}

absl::Status HistogramShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, {2}, "the two ends"));
  SLUICE_ASSIGN_OR_RETURN(const Dim bins, SizeInput(c, 2));
  return bins == 0 ? InvalidArgument("nbins is 0") : c.set_output(0, {bins});
}

absl::Status InTopKShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape predictions, c.input(0, Rank::Exactly(2)));
  if (c.num_inputs() > 2) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape targets,
                          InputLike(c, 1, {predictions.dim(0)}, "a class for each prediction"));
  return c.set_output(0, targets);
}

absl::Status BoundShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape sorted, c.input(0, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, InputLike(c, 1, {sorted.dim(0), kUnknownDim},
                                                               "a row for each of sorted_inputs"));
  return c.set_output(0, values);
}

absl::Status BucketizeShape(ShapeContext& c) {
  if (std::ranges::is_sorted(c.attr<std::vector<float>>("boundaries"))) return UnchangedShape(c);
  return InvalidArgument("the boundaries must be sorted");
}

void RegisterTopKOps(OpRegistry& ops) {
  ops.Add({
      .name = "TopK",
      .summary = "The older form of TopKV2.",
      .inputs = {"input: T"},
      .outputs = {"values: T", "indices: int32"},
      .attrs = {"T: numeric", "k: int >= 0", "sorted: bool = true"},
      .shape = TopKShape,
      .gradient = TopKGradient,
  });
  ops.Add({
      .name = "TopKV2",
      .summary = "The k greatest elements along the last axis, greatest first, and their places.",
      .inputs = {"input: T", "k: Tk"},
      .outputs = {"values: T", "indices: index_type"},
      .attrs = {"T: numeric", "Tk: {int16, index} = int32", "index_type: {int16, index} = int32",
                "sorted: bool = true"},
      .shape = TopKShape,
      .gradient = TopKGradient,
      .on_host = {"k"},
  });
  ops.Add({
      .name = "ApproxTopK",
      .summary = "The k greatest or least elements along an axis, exactly, and their places.",
      .inputs = {"input: T"},
      .outputs = {"values: T", "indices: int32"},
      .attrs = {"T: {float16, bfloat16, float}", "k: int >= 0", "reduction_dimension: int = -1",
                "recall_target: float = 0.95", "is_max_k: bool = true",
                "reduction_input_size_override: int = -1", "aggregate_to_topk: bool = true"},
      .shape = ApproxTopKShape,
      .gradient = ApproxTopKGradient,
  });
  ops.Add({
      .name = "NthElement",
      .summary = "The element that would be at place n if the last axis were sorted.",
      .inputs = {"input: T", "n: int32"},
      .outputs = {"values: T"},
      .attrs = {"T: numeric", "reverse: bool = false"},
      .shape = NthElementShape,
      .gradient = NthElementGradient,
      .on_host = {"n"},
  });
  ops.Add({
      .name = "InTopK",
      .summary = "The older form of InTopKV2.",
      .inputs = {"predictions: float", "targets: T"},
      .outputs = {"precision: bool"},
      .attrs = {"T: index = int32", "k: int"},
      .shape = InTopKShape,
  });
  ops.Add({
      .name = "InTopKV2",
      .summary = "For each row, whether fewer than k classes beat the target.",
      .inputs = {"predictions: float", "targets: T", "k: T"},
      .outputs = {"precision: bool"},
      .attrs = {"T: index = int32"},
      .shape = InTopKShape,
      .on_host = {"k"},
  });
}

}  // namespace

void RegisterOrderOps(OpRegistry& ops) {
  for (const auto& [name, which] : {std::pair{"ArgMax", "greatest"}, {"ArgMin", "least"}}) {
    ops.Add({
        .name = name,
        .summary = absl::StrFormat("Where the first %s element lies along an axis.", which),
        .inputs = {"input: T", "dimension: Tidx"},
        .outputs = {"output: output_type"},
        .attrs = {"T: {numeric, bool}", "Tidx: {int16, index} = int32",
                  "output_type: {int16, uint16, index} = int64"},
        .shape = ArgExtremumShape,
        .on_host = {"dimension"},
    });
  }
  RegisterTopKOps(ops);
  for (const auto& [name, which] : {std::pair{"LowerBound", "first"}, {"UpperBound", "last"}}) {
    ops.Add({
        .name = name,
        .summary = absl::StrFormat("The %s place where each value fits into a sorted row.", which),
        .inputs = {"sorted_inputs: T", "values: T"},
        .outputs = {"output: out_type"},
        .attrs = {"T: numeric", "out_type: index = int32"},
        .shape = BoundShape,
    });
  }
  ops.Add({
      .name = "Bucketize",
      .summary = "For each element, how many boundaries it has reached.",
      .inputs = {"input: T"},
      .outputs = {"output: int32"},
      .attrs = {"T: {index, float, double}", "boundaries: list(float)"},
      .shape = BucketizeShape,
      .is_elementwise = true,
  });
  ops.Add({
      .name = "HistogramFixedWidth",
      .summary = "How many values lie in each of some equal bins. The outer bins have no end.",
      .inputs = {"values: T", "value_range: T", "nbins: int32"},
      .outputs = {"out: dtype"},
      .attrs = {"T: {index, float, double}", "dtype: index = int32"},
      .shape = HistogramShape,
      .on_host = {"nbins"},
  });
  ops.Add({
      .name = "ApproximateEqual",
      .summary = "For each pair of elements, whether they differ by less than a tolerance.",
      .inputs = {"x: T", "y: T"},
      .outputs = {"z: bool"},
      .attrs = {"T: floating", "tolerance: float = 0.00001"},
      .shape = SameShape,
      .is_elementwise = true,
  });
}

}  // namespace internal

Output ArgMax(const Output& x, const Operand& axis) { return internal::Apply("ArgMax", {x, axis}); }

}  // namespace sluice
