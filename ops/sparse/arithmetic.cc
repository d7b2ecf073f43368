// Ops that compute with the values of sparse tensors.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

absl::Status TwoSparseShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize a, SparseInput(c, 0, /*least_rank=*/1));
  SLUICE_ASSIGN_OR_RETURN(const SparseSize b, SparseInput(c, 3));
  SLUICE_ASSIGN_OR_RETURN(const Dim rank, CommonRank(a.rank, b.rank));
  if (c.num_inputs() > 6) SLUICE_RETURN_IF_ERROR(RequireScalar(c, 6));
  return SetSparseOutput(c, {.rank = rank});
}

Gradients SparseAddGradient(const GradientContext& c) {
  const Operation by = AddOp("SparseAddGrad", {c.upstream(1), c.input(0), c.input(3), c.output(0)});
  return {{}, by.output(0), {}, {}, by.output(1)};
}

absl::Status SparseAddGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, c.input(0, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape sums,
                          InputLike(c, 3, {values.dim(0), kUnknownDim}, "a row for each value"));
  if (sums.dim(1) == 0) return InvalidArgument("the indices have no coordinates");
  for (const int term : {0, 1}) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape own,
                            InputLike(c, 1 + term, {kUnknownDim, sums.dim(1)}, "like sum_indices"));
    SLUICE_RETURN_IF_ERROR(c.set_output(term, {own.dim(0)}));
  }
  return absl::OkStatus();
}

template <int kLeastRank>
absl::Status ValuesShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize size, SparseInput(c, 0, kLeastRank));
  return c.set_output(0, {size.entries});
}

// For the ops whose first inputs are a sparse tensor: `op` on its entries with other values.
Output WithValues(const GradientContext& c, const char* op, const Output& values,
                  const Operand& other, Attrs attrs = {}) {
  return Apply(op, {c.input(0), values, c.input(2), other}, std::move(attrs));
}

// The element of `dense` that each entry meets.
Output AtEntries(const GradientContext& c, const Output& dense) {
  const Output zeros = Zeros(c.graph(), ShapeOf(c.input(1)), dense.dtype());
  return WithValues(c, "SparseDenseCwiseAdd", zeros, dense);
}

// `terms` has what each entry adds to the gradient of the element of input 3 that it met.
Gradient ByDenseOperand(const GradientContext& c, const Output& terms) {
  if (!c.needs(3)) return {};
  return GradientOfMove(c.input(3), terms, [&](const Output& x) { return AtEntries(c, x); });
}

Gradients CwiseAddGradient(const GradientContext& c) {
  return {{}, c.upstream(), {}, ByDenseOperand(c, c.upstream())};
}

Gradients CwiseMulGradient(const GradientContext& c) {
  const Output dy = c.upstream();
  return {{},
          WithValues(c, "SparseDenseCwiseMul", dy, Conjugate(c.input(3))),
          {},
          ByDenseOperand(c, dy * Conjugate(c.input(1)))};
}

Gradients CwiseDivGradient(const GradientContext& c) {
  const Output dx = WithValues(c, "SparseDenseCwiseDiv", c.upstream(), Conjugate(c.input(3)));
  return {{}, dx, {}, ByDenseOperand(c, -dx * Conjugate(c.output()))};
}

absl::Status AddToDenseShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SparseInput(c));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, ShapeInput(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, InputLike(c, 3, a, "as a_shape says"));
  return c.set_output(0, b);
}

Gradients AddToDenseGradient(const GradientContext& c) {
  return {{}, Apply("GatherNd", {c.upstream(), c.input(0)}), {}, c.upstream()};
}

absl::Status ReduceEntriesShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SparseInput(c));
  SLUICE_RETURN_IF_ERROR(c.input(3, Rank::AtMost(1)));
  return c.num_outputs() > 1 ? SetSparseOutput(c, {}) : absl::OkStatus();
}

Gradients SumOfEntriesGradient(const GradientContext& c) {
  const Output axes = Reshape(FloorMod(c.input(3), SizeOf(c.input(2))), {-1, 1});
  const Output ones = Fill(c.graph(), ExpandDims(SizeOf(axes), 0), Tensor::Scalar<int64_t>(1));
  const Output kept_shape = Apply("TensorScatterUpdate", {c.input(2), axes, ones});
  return {{}, AtEntries(c, Reshape(c.upstream(), kept_shape))};
}

Gradients SparseSoftmaxGradient(const GradientContext& c) {
  const Output products = c.upstream() * c.output();
  const Output sums = WithValues(c, "SparseReduceSum", products, -1, {{"keep_dims", true}});
  return {{}, products - WithValues(c, "SparseDenseCwiseMul", c.output(), sums)};
}

}  // namespace

void RegisterSparseArithmeticOps(OpRegistry& ops) {
  const std::string real = "T: numeric";
  const std::string any = "T: {numeric, complex}";
  const std::string keep = "keep_dims: bool = false";
  const std::vector<std::string> dense = {"output: T"};
  const std::vector<std::string> entries = {"output_indices: int64", "output_values: T"};
  const auto two = SparseArguments("a_", SparseArguments("b_"));
  const auto mixed = SparseArguments("sp_", {"dense: T"});
  const auto reduced = SparseArguments("input_", {"reduction_axes: int32"});
  // clang-format off
  ops.Add({"SparseAdd", "The sum of two sorted sparse tensors, without sums below a threshold.",
           SparseArguments("a_", SparseArguments("b_", {"thresh: Treal"})), SparseArguments("sum_"),
           {any, "Treal: numeric"}, TwoSparseShape, SparseAddGradient});
  ops.Add({"SparseAddGrad", "The gradients of the values of SparseAdd.",
           {"backprop_val_grad: T", "a_indices: int64", "b_indices: int64", "sum_indices: int64"},
           {"a_val_grad: T", "b_val_grad: T"}, {any}, SparseAddGradShape});
  ops.Add({"SparseSparseMaximum", "The greater of each pair of elements of two sorted sparse tensors.",
           two, entries, {real}, TwoSparseShape});
  ops.Add({"SparseSparseMinimum", "The lesser of each pair of elements of two sorted sparse tensors.",
           two, entries, {real}, TwoSparseShape});
  ops.Add({"SparseDenseCwiseAdd", "Each entry plus its element of a dense tensor, which is broadcast.",
           mixed, dense, {any}, ValuesShape<0>, CwiseAddGradient});
  ops.Add({"SparseDenseCwiseMul", "Each entry times its element of a dense tensor, which is broadcast.",
           mixed, dense, {any}, ValuesShape<0>, CwiseMulGradient});
  ops.Add({"SparseDenseCwiseDiv", "Each entry over its element of a dense tensor, which is broadcast.",
           mixed, dense, {any}, ValuesShape<0>, CwiseDivGradient});
  ops.Add({"SparseTensorDenseAdd", "The sum of a sparse tensor and a dense one.",
           {"a_indices: Tindices", "a_values: T", "a_shape: Tindices", "b: T"}, dense,
           {any, "Tindices: index"}, AddToDenseShape, AddToDenseGradient,
           /*is_stateful=*/false, /*on_host=*/{"a_shape"}});
  ops.Add({"SparseReduceSum", "The sums of the entries along some axes, as a dense tensor.",
           reduced, dense, {any, keep}, ReduceEntriesShape, SumOfEntriesGradient});
  ops.Add({"SparseReduceMax", "The greatest entries along some axes, and 0 where there is none.",
           reduced, dense, {real, keep}, ReduceEntriesShape});
  ops.Add({"SparseReduceSumSparse", "SparseReduceSum, with a sparse result.",
           reduced, SparseArguments("output_"), {any, keep}, ReduceEntriesShape});
  ops.Add({"SparseReduceMaxSparse", "SparseReduceMax, with a sparse result.",
           reduced, SparseArguments("output_"), {real, keep}, ReduceEntriesShape});
  ops.Add({"SparseSoftmax", "The softmax of the entries along the last axis.",
           SparseArguments("sp_"), dense, {"T: floating"}, ValuesShape<2>, SparseSoftmaxGradient});
  // clang-format on
}

}  // namespace sluice::internal
