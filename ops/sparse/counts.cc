// Ops that count how often each number comes in each row of a dense, sparse or ragged tensor.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

// The weights are the last input.
absl::Status CheckWeights(const ShapeContext& c, int values) {
  const int weights = c.num_inputs() - 1;
  if (ElementCount(c.input(weights)) <= 0) return absl::OkStatus();
  return InputLike(c, weights, c.input(values), "a weight for each value, or be empty").status();
}

absl::Status SparseBincountShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SparseInput(c, 0, /*least_rank=*/1));
  SLUICE_RETURN_IF_ERROR(CheckWeights(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape dense, ShapeInput(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const Dim bins, SizeInput(c, 3));
  if (dense.rank() > 2)
    return InvalidArgument("dense_shape is %s, but the most is a matrix", dense);
  return c.set_output(0, JoinShapes(DropLastAxes(dense, 1), {bins}));
}

absl::Status RaggedBincountShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim rows, RowsOfSplits(c, 0));
  SLUICE_RETURN_IF_ERROR(CheckWeights(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim bins, SizeInput(c, 2));
  return c.set_output(0, {rows, bins});
}

absl::Status DenseCountShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, c.input(0, {1, 2}));
  SLUICE_RETURN_IF_ERROR(CheckWeights(c, 0));
  return SetSparseOutput(c, {.rank = values.has_rank() ? values.rank() : kUnknownDim});
}

absl::Status SparseCountShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize size, SparseInput(c, 0, /*least_rank=*/1));
  SLUICE_RETURN_IF_ERROR(CheckWeights(c, 1));
  return SetSparseOutput(c, {.rank = std::min<Dim>(size.rank, 2)});
}

absl::Status RaggedCountShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(RowsOfSplits(c, 0));
  SLUICE_RETURN_IF_ERROR(CheckWeights(c, 1));
  return SetSparseOutput(c, {.rank = 2});
}

}  // namespace

void RegisterCountOps(OpRegistry& ops) {
  const std::vector<std::string> bins = {"Tidx: index", "T: {index, float, double}",
                                         "binary_output: bool = false"};
  const std::vector<std::string> counts = {"T: index", "minlength: int >= -1 = -1",
                                           "maxlength: int >= -1 = -1", "binary_output: bool",
                                           "output_type: {index, float, double}"};
  const std::vector<std::string> sparse = {"output_indices: int64", "output_values: output_type",
                                           "output_dense_shape: int64"};
  const std::string weights = "weights: output_type";
  // clang-format off
  ops.Add({"SparseBincount", "DenseBincount of the entries of a sparse vector or matrix.",
           {"indices: int64", "values: Tidx", "dense_shape: int64", "size: Tidx", "weights: T"},
           {"output: T"}, bins, SparseBincountShape,
           /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"dense_shape", "size"}});
  ops.Add({"RaggedBincount", "DenseBincount of the rows of a ragged tensor.",
           {"splits: int64", "values: Tidx", "size: Tidx", "weights: T"},
           {"output: T"}, bins, RaggedBincountShape,
           /*gradient=*/{}, /*is_stateful=*/false, /*on_host=*/{"size"}});
  ops.Add({"DenseCountSparseOutput", "DenseBincount, with a sparse result.",
           {"values: T", weights}, sparse, counts, DenseCountShape});
  ops.Add({"SparseCountSparseOutput", "SparseBincount, with a sparse result.",
           {"indices: int64", "values: T", "dense_shape: int64", weights}, sparse, counts,
           SparseCountShape});
  ops.Add({"RaggedCountSparseOutput", "RaggedBincount, with a sparse result.",
           {"splits: int64", "values: T", weights}, sparse, counts, RaggedCountShape});
  // clang-format on
}

}  // namespace sluice::internal
