// Ops that cross features: for each row, every way to take one value from each column.
#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

int LengthOfTypeList(const ShapeContext& c, const char* attr) {
  return static_cast<int>(c.attr<std::vector<DType>>(attr).size());
}

// Checks the sparse columns from input `first` on, and then the dense ones. Returns the next input.
absl::StatusOr<int> CheckColumns(const ShapeContext& c, int first, const char* count_attr,
                                 const char* types_attr) {
  const int sparse = LengthOfTypeList(c, types_attr);
  if (c.attr<int64_t>(count_attr) != sparse) {
    return InvalidArgument("%s must be the length of %s", count_attr, types_attr);
  }
  for (int i = first; i < first + sparse; ++i) {
    SLUICE_ASSIGN_OR_RETURN(const SparseSize column, SparseInput(c, i, /*least_rank=*/2, sparse));
    SLUICE_RETURN_IF_ERROR(CommonRank(column.rank, 2));
  }
  const int end = first + (3 * sparse) + LengthOfTypeList(c, "dense_types");
  for (int i = first + (3 * sparse); i < end; ++i)
    SLUICE_RETURN_IF_ERROR(c.input(i, Rank::Exactly(2)));
  return end;
}

// The inputs after the columns are settings.
absl::Status SparseCrossShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const int settings, CheckColumns(c, 0, "N", "sparse_types"));
  for (int i = settings; i < c.num_inputs(); ++i) {
    const bool is_salt = i == settings + 2;
    SLUICE_RETURN_IF_ERROR(is_salt ? InputLike(c, i, {2}, "the halves of a key").status()
                                   : RequireScalar(c, i));
  }
  return SetSparseOutput(c, {.rank = 2});
}

absl::Status RaggedCrossShape(ShapeContext& c) {
  const int ragged = LengthOfTypeList(c, "ragged_values_types");
  const std::string kinds = std::string(LengthOfTypeList(c, "dense_types"), 'D') +
                            std::string(ragged, 'R') +
                            std::string(LengthOfTypeList(c, "sparse_values_types"), 'S');
  if (ragged != LengthOfTypeList(c, "ragged_splits_types") ||
      !std::ranges::is_permutation(c.attr<std::string>("input_order"), kinds)) {
    return InvalidArgument("input_order must have the letters '%s', and each ragged column splits",
                           kinds);
  }
  for (int i = 0; i < 2 * ragged; ++i) SLUICE_RETURN_IF_ERROR(c.input(i, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(CheckColumns(c, 2 * ragged, "Nsparse", "sparse_values_types"));
  return SetAllOutputs(c, {kUnknownDim});
}

}  // namespace

void RegisterFeatureCrossOps(OpRegistry& ops) {
  const std::string types = ": list({int64, string})";
  const auto add = [&](OpSpec spec, const char* type) {
    spec.inputs.insert(spec.inputs.begin(), {"indices: N * int64", "values: sparse_types",
                                             "shapes: N * int64", "dense_inputs: dense_types"});
    spec.outputs = SparseArguments("output_", {}, type);
    spec.attrs.insert(spec.attrs.end(),
                      {"N: int >= 0", "sparse_types" + types, "dense_types" + types});
    spec.shape = SparseCrossShape;
    ops.Add(std::move(spec));
  };
  add({.name = "SparseCross",
       .summary = "Each row's crosses of sparse and dense columns, joined or hashed.",
       .attrs = {"out_type: {int64, string}", "internal_type: {int64, string}",
                 "hashed_output: bool", "num_buckets: int >= 0", "hash_key: int"}},
      "out_type");
  add({.name = "SparseCrossV2",
       .summary = "Each row's crosses of sparse and dense columns, joined by a separator.",
       .inputs = {"sep: string"}},
      "string");
  add({.name = "SparseCrossHashed",
       .summary = "Each row's crosses of sparse and dense columns, hashed, perhaps with a key.",
       .inputs = {"num_buckets: int64", "strong_hash: bool", "salt: int64"}},
      "int64");
  ops.Add({
      .name = "RaggedCross",
      .summary = "SparseCross with ragged columns too, and a ragged result.",
      .inputs = {"ragged_values: ragged_values_types", "ragged_row_splits: ragged_splits_types",
                 "sparse_indices: Nsparse * int64", "sparse_values: sparse_values_types",
                 "sparse_shape: Nsparse * int64", "dense_inputs: dense_types"},
      .outputs = {"output_values: out_values_type", "output_row_splits: out_row_splits_type"},
      .attrs = {"out_values_type: {int64, string}", "out_row_splits_type: index",
                "Nsparse: int >= 0", "input_order: string", "hashed_output: bool",
                "num_buckets: int >= 0", "hash_key: int", "ragged_values_types" + types,
                "ragged_splits_types: list(index)", "sparse_values_types" + types,
                "dense_types" + types},
      .shape = RaggedCrossShape,
  });
}

}  // namespace sluice::internal
