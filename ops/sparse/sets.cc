// Ops on sets, each of which lies along the last axis of a dense or a sparse tensor.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Dim> RankOfSets(const ShapeContext& c, int first, bool is_dense) {
  if (is_dense) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, c.input(first, Rank::AtLeast(2)));
    return shape.has_rank() ? shape.rank() : kUnknownDim;
  }
  SLUICE_ASSIGN_OR_RETURN(const SparseSize size, SparseInput(c, first, /*least_rank=*/2));
  return size.rank;
}

// A dense operand is one input, and comes before a sparse one, which is three.
absl::Status SetOperationShape(ShapeContext& c) {
  const int second = c.num_inputs() == 6 ? 3 : 1;
  SLUICE_ASSIGN_OR_RETURN(const Dim a, RankOfSets(c, 0, second == 1));
  SLUICE_ASSIGN_OR_RETURN(const Dim b, RankOfSets(c, second, c.num_inputs() == 2));
  SLUICE_ASSIGN_OR_RETURN(const Dim rank, CommonRank(a, b));
  return SetSparseOutput(c, {.rank = rank});
}

absl::Status SetSizeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Dim rank, RankOfSets(c, 0, /*is_dense=*/false));
  return c.set_output(0, UnknownOfRank(rank - 1));
}

}  // namespace

void RegisterSetOps(OpRegistry& ops) {
  const std::string type = "T: {int8, int16, index, uint8, uint16, string}";
  const std::string validates = "validate_indices: bool = true";
  const auto add = [&](const std::string& form, const char* operands,
                       std::vector<std::string> inputs) {
    ops.Add({
        .name = form + "SetOperation",
        .summary =
            absl::StrFormat("The union, intersection or difference of the sets in %s.", operands),
        .inputs = std::move(inputs),
        .outputs = SparseArguments("result_"),
        .attrs = {type, "set_operation: string", validates},
        .shape = SetOperationShape,
    });
  };
  add("DenseToDense", "two dense tensors", {"set1: T", "set2: T"});
  add("DenseToSparse", "a dense tensor and a sparse one",
      {"set1: T", "set2_indices: int64", "set2_values: T", "set2_shape: int64"});
  add("SparseToSparse", "two sparse tensors", SparseArguments("set1_", SparseArguments("set2_")));
  ops.Add({
      .name = "SetSize",
      .summary = "How many distinct values a sparse tensor has along its last axis.",
      .inputs = SparseArguments("set_"),
      .outputs = {"size: int32"},
      .attrs = {type, validates},
      .shape = SetSizeShape,
  });
}

}  // namespace sluice::internal
