#include "ops/sparse/sparse_rules.h"

#include "ops/op_kit.h"

namespace sluice::internal {

absl::StatusOr<SparseSize> SparseInput(const ShapeContext& c, int first, int least_rank, int step) {
  const int last = first + (2 * step);
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, c.input(last, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape indices,
      InputLike(c, first, {kUnknownDim, shape.dim(0)}, "a coordinate for each axis"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values,
                          InputLike(c, first + step, {indices.dim(0)}, "a value for each index"));
  const Dim rank = indices.dim(1);
  if (rank != kUnknownDim && (rank < least_rank || rank > kMaxRank)) {
    return InvalidArgument("%s has %d sizes, but must have from %d to %d", c.input_name(last), rank,
                           least_rank, kMaxRank);
  }
  return SparseSize{.entries = values.dim(0), .rank = rank};
}

absl::Status SetSparseOutput(ShapeContext& c, const SparseSize& size, int first, int step) {
  SLUICE_RETURN_IF_ERROR(c.set_output(first, {size.entries, size.rank}));
  SLUICE_RETURN_IF_ERROR(c.set_output(first + step, {size.entries}));
  const int last = first + (2 * step);
  return last < c.num_outputs() ? c.set_output(last, {size.rank}) : absl::OkStatus();
}

absl::StatusOr<Dim> RowsOfSplits(const ShapeContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape splits, c.input(index, Rank::Exactly(1)));
  if (splits.dim(0) == 0)
    return InvalidArgument("%s is empty, but must start with 0", c.input_name(index));
  return splits.dim(0) == kUnknownDim ? kUnknownDim : splits.dim(0) - 1;
}

absl::StatusOr<PartialShape> RaggedInput(const ShapeContext& c, int num_levels) {
  if (num_levels >= kMaxRank) return InvalidArgument("%d ragged axes are too many", num_levels);
  for (int i = 0; i < num_levels; ++i) SLUICE_RETURN_IF_ERROR(RowsOfSplits(c, i));
  return c.input(num_levels, Rank::AtLeast(1));
}

absl::StatusOr<Dim> CommonRank(Dim a, Dim b) {
  if (Compatible(a, b)) return std::max(a, b);
  return InvalidArgument("its operands have the ranks %d and %d", a, b);
}

std::vector<std::string> SparseArguments(const std::string& prefix, std::vector<std::string> more,
                                         const std::string& type) {
  more.insert(more.begin(),
              {prefix + "indices: int64", prefix + "values: " + type, prefix + "shape: int64"});
  return more;
}

}  // namespace sluice::internal
