// Ops that cut sparse tensors up, or join them.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

absl::Status SparseConcatShape(ShapeContext& c) {
  const int count = c.num_inputs() / 3;
  SparseSize whole = {.entries = 0};
  for (int i = 0; i < count; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const SparseSize part, SparseInput(c, i, /*least_rank=*/1, count));
    SLUICE_ASSIGN_OR_RETURN(whole.rank, CommonRank(whole.rank, part.rank));
    whole.entries = AddDims(whole.entries, part.entries);
  }
  return SetSparseOutput(c, whole);
}

// Joining the entries' own numbers says where each has gone.
Gradients SparseConcatGradient(const GradientContext& c) {
  const int count = c.num_inputs() / 3;
  std::vector<Operand> operands;
  operands.reserve(c.num_inputs());
  for (int i = 0; i < c.num_inputs(); ++i) operands.emplace_back(c.input(i));
  std::vector<Output> numbers(count);
  Output total = Const(c.graph(), Tensor::Scalar(0));
  for (int i = 0; i < count; ++i) {
    const Output first = total;
    total = first + SizeOf(c.input(count + i));
    operands[count + i] = numbers[i] = Range(c.graph(), first, total);
  }
  const Operation joined = AddOp("SparseConcat", operands,
                                 {{"N", count}, {"concat_dim", c.attr<int64_t>("concat_dim")}});
  const Output by_number = UnsortedSegmentSum(c.upstream(1), joined.output(1), total);
  Gradients gradients(c.num_inputs());
  for (int i = 0; i < count; ++i) gradients[count + i] = Gather(by_number, numbers[i]);
  return gradients;
}

absl::Status SparseSliceShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize whole, SparseInput(c));
  for (const int i : {3, 4}) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, i, {whole.rank}, "a number for each axis"));
  }
  return SetSparseOutput(c, {.rank = whole.rank});
}

Gradients SparseSliceGradient(const GradientContext& c) {
  return {{}, Apply("SparseSliceGrad", {c.upstream(1), c.input(0), c.input(3), c.output(0)})};
}

absl::Status SparseSliceGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, c.input(0, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape start, c.input(2, Rank::Exactly(1)));
  if (start.dim(0) == 0) return InvalidArgument("input_start has no coordinates");
  SLUICE_ASSIGN_OR_RETURN(const PartialShape whole,
                          InputLike(c, 1, {kUnknownDim, start.dim(0)}, "like input_start"));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 3, {values.dim(0), start.dim(0)}, "a point for each value"));
  return c.set_output(0, {whole.dim(0)});
}

absl::Status SparseSplitShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 0));
  SLUICE_ASSIGN_OR_RETURN(const SparseSize whole, SparseInput(c, 1));
  const int count = c.num_outputs() / 3;
  for (int i = 0; i < count; ++i) {
    SLUICE_RETURN_IF_ERROR(SetSparseOutput(c, {.rank = whole.rank}, i, count));
  }
  return absl::OkStatus();
}

Gradients SparseSplitGradient(const GradientContext& c) {
  const int count = c.num_outputs() / 3;
  std::vector<Operand> parts;
  parts.reserve(count);
  for (int i = 0; i < count; ++i) parts.emplace_back(c.upstream(count + i));
  const Output dy = Concat(parts, 0);
  return {{}, {}, GradientOfMove(c.input(2), dy, [&](const Output& values) {
            const Operation split =
                AddOp("SparseSplit", {c.input(0), c.input(1), values, c.input(3)},
                      {{"num_split", count}});
            for (int i = 0; i < count; ++i) parts[i] = split.output(count + i);
            return Concat(parts, 0);
          })};
}

}  // namespace

void RegisterSparseSliceOps(OpRegistry& ops) {
  // clang-format off
  for (OpSpec spec : std::initializer_list<OpSpec>{
      {"SparseConcat", "Joins sparse tensors along an axis, and sorts the entries.",
       {"indices: N * int64", "values: N * T", "shapes: N * int64"}, SparseArguments("output_"),
       {"concat_dim: int", "N: int >= 2", "T: type"}, SparseConcatShape, SparseConcatGradient},
      {"SparseSlice", "A block of a sparse tensor, as far as it lies inside.",
       SparseArguments("", {"start: int64", "size: int64"}), SparseArguments("output_"),
       {"T: type"}, SparseSliceShape, SparseSliceGradient},
      {"SparseSliceGrad", "The gradient of the values of SparseSlice.",
       {"backprop_val_grad: T", "input_indices: int64", "input_start: int64", "output_indices: int64"},
       {"val_grad: T"}, {"T: {numeric, complex}"}, SparseSliceGradShape},
      {"SparseSplit", "Cuts a sparse tensor into nearly equal parts along an axis.",
       {"split_dim: int64", "indices: int64", "values: T", "shape: int64"},
       {"output_indices: num_split * int64", "output_values: num_split * T",
        "output_shape: num_split * int64"},
       {"num_split: int >= 1", "T: type"}, SparseSplitShape, SparseSplitGradient},
  }) {
    spec.cost = MovingCost;
    ops.Add(std::move(spec));
  }
  // clang-format on
}

}  // namespace sluice::internal
