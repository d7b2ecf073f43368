// Kernels that count how often each number comes in each row of a dense, sparse or ragged tensor.
#include <limits>

#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/ragged/ragged.h"
#include "kernels/sparse/registration.h"
#include "kernels/sparse/sparse.h"

namespace sluice::internal {
namespace {

// The numbers to count, each as a point: its row, if there are rows, and then itself.
struct Tally {
  // `rows` has the row of each element of that input.
  static absl::StatusOr<Tally> Of(const KernelContext& c, int input, const Dims& batch,
                                  const Places& rows) {
    SLUICE_ASSIGN_OR_RETURN(const Indices numbers,
                            Indices::FromInput(c, input, std::numeric_limits<int64_t>::max()));
    Tally tally = {.batch = batch, .points = Points(std::ssize(batch) + 1)};
    for (int64_t i = 0; i < numbers.size(); ++i) {
      tally.points.Add(batch.empty() ? Point() : Point(&rows[i], 1), {numbers[i]});
    }
    return tally;
  }

  Dims batch;  // The number of rows, or nothing.
  Points points;
};

absl::StatusOr<Tally> DenseTally(const KernelContext& c) {
  const Tensor& x = c.input(0);
  Places rows(x.size());
  for (int64_t i = 0; i < x.size(); ++i) rows[i] = i / x.dim(-1);
  return Tally::Of(c, 0, SubDims(x.shape().dims(), 0, x.rank() - 1), rows);
}

absl::StatusOr<Tally> SparseTally(const KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Sparse x, Sparse::FromInputs(c));
  SLUICE_RETURN_IF_ERROR(x.points.CheckInside(x.shape, InputName(c, 0)));
  Places rows(x.points.size());
  for (int64_t i = 0; i < x.points.size(); ++i) rows[i] = x.points[i][0];
  return Tally::Of(c, 1, SubDims(x.shape, 0, x.shape.size() > 1 ? 1 : 0), rows);
}

absl::StatusOr<Tally> RaggedTally(const KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const RowSplits splits, RowSplits::FromInput(c, 0, c.input(1).size()));
  SLUICE_ASSIGN_OR_RETURN(const Places rows, splits.RowOfEachItem());
  return Tally::Of(c, 1, {splits.rows()}, rows);
}

// The weights are the last input. Without any, each number counts once.
absl::StatusOr<Tensor> WeightsByBin(const KernelContext& c, const Places& bins,
                                    const Shape& shape) {
  const Tensor& weights = c.input(c.num_inputs() - 1);
  const bool is_binary = AttrOf<bool>(c, "binary_output");
  if (weights.size() > 0 && !is_binary) return FoldByGroup(GroupFold::kSum, weights, bins, shape);
  SLUICE_ASSIGN_OR_RETURN(const Tensor one, Tensor::Scalar(1).Cast(weights.dtype()));
  return FoldByGroup(is_binary ? GroupFold::kMaximum : GroupFold::kSum, one, bins, shape);
}

absl::Status SetDenseCounts(KernelContext& c, const absl::StatusOr<Tally>& tally) {
  SLUICE_RETURN_IF_ERROR(tally);
  const Shape& shape = c.output_shape(0);
  Places bins(tally->points.size(), -1);
  for (int64_t i = 0; i < std::ssize(bins); ++i) {
    const Point point = tally->points[i];
    if (point.back() >= shape.dim(-1)) continue;
    bins[i] = point.back() + (point.size() > 1 ? point.front() * shape.dim(-1) : 0);
  }
  return SetOutput(c, 0, WeightsByBin(c, bins, shape));
}

absl::Status SetSparseCounts(KernelContext& c, const absl::StatusOr<Tally>& tally) {
  SLUICE_RETURN_IF_ERROR(tally);
  const auto limit = AttrOf<int64_t>(c, "maxlength");
  const PointGroups groups(tally->points);
  SLUICE_ASSIGN_OR_RETURN(const Tensor counts,
                          WeightsByBin(c, groups.group_of, {groups.distinct.size()}));
  Dim width = std::max<Dim>(AttrOf<int64_t>(c, "minlength"), 1);
  Places kept;
  for (int64_t i = 0; i < groups.distinct.size(); ++i) {
    const int64_t number = groups.distinct[i].back();
    if (limit < 0 || number < limit) kept.push_back(i);
    width = std::max(width, number + 1);
  }
  const Sparse all = {groups.distinct, counts,
                      JoinDims({tally->batch, {limit < 0 ? width : limit}})};
  SLUICE_ASSIGN_OR_RETURN(const Sparse result, all.Take(kept));
  return result.SetOutputs(c);
}

}  // namespace

void RegisterCountKernels(KernelRegistry& kernels) {
  using Context = KernelContext&;
  kernels.Add("SparseBincount", [](Context c) { return SetDenseCounts(c, SparseTally(c)); });
  kernels.Add("RaggedBincount", [](Context c) { return SetDenseCounts(c, RaggedTally(c)); });
  kernels.Add("DenseCountSparseOutput",
              [](Context c) { return SetSparseCounts(c, DenseTally(c)); });
  kernels.Add("SparseCountSparseOutput",
              [](Context c) { return SetSparseCounts(c, SparseTally(c)); });
  kernels.Add("RaggedCountSparseOutput",
              [](Context c) { return SetSparseCounts(c, RaggedTally(c)); });
}

}  // namespace sluice::internal
