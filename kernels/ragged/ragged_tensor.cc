// Kernels that make ragged tensors, pick their rows, or turn them into dense and sparse ones.
#include <cmath>

#include "core/geometry/broadcast.h"
#include "kernels/blocks.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/segments.h"
#include "kernels/ragged/ragged.h"
#include "kernels/ragged/registration.h"

namespace sluice::internal {
namespace {

absl::Status GatherRagged(KernelContext& c) {
  const int last = c.num_inputs() - 1;
  SLUICE_ASSIGN_OR_RETURN(const Ragged params, Ragged::FromInputs(c, last - 1));
  SLUICE_ASSIGN_OR_RETURN(const Indices rows,
                          Indices::FromInput(c, last, params.levels.front().rows()));
  SLUICE_ASSIGN_OR_RETURN(Ragged taken, params.Take(Places(rows.begin(), rows.end())));
  // A single row is no longer a list of rows.
  if (c.input(last).rank() == 0) taken.levels.erase(taken.levels.begin());
  SLUICE_ASSIGN_OR_RETURN(const std::vector<RowSplits> outer,
                          Ragged::UniformLevels(c.input(last).shape().dims()));
  taken.levels.insert(taken.levels.begin(), outer.begin(), outer.end());
  return taken.SetOutputs(c);
}

// How many of start, start + delta, ... come before the limit. Too many give the greatest int64.
template <typename T>
int64_t LengthOfRange(T start, T limit, T delta) {
  constexpr int64_t kTooMany = std::numeric_limits<int64_t>::max();
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](uint64_t low, uint64_t high) { return high - low; };
    const uint64_t steps = delta > 0 ? (distance(start, limit) - 1) / distance(0, delta)
                                     : (distance(limit, start) - 1) / distance(delta, 0);
    return steps < kTooMany ? static_cast<int64_t>(steps) + 1 : kTooMany;
  } else {
    const T steps = std::ceil((limit - start) / delta);
    return steps >= 0 && steps < 0x1p62 ? static_cast<int64_t>(steps) : kTooMany;
  }
}

// Floats are added up step by step in their own precision, as in TensorFlow.
template <typename T>
absl::Status SetRanges(KernelContext& c) {
  const Shape rows = {c.output_shape(0).dim(0) - 1};
  std::array<Tensor, 3> inputs;
  for (int i = 0; i < 3; ++i) {
    SLUICE_ASSIGN_OR_RETURN(inputs[i], Broadcast(c, c.input(i), rows));
    SLUICE_ASSIGN_OR_RETURN(inputs[i], inputs[i].Cast(kDTypeOf<T>));
  }
  const T* const starts = Elements<T>(inputs[0]);
  const T* const deltas = Elements<T>(inputs[2]);
  RowSplits splits;
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    if (deltas[row] == 0) return InvalidArgument("a delta is 0, so its range would never end");
    splits.AddRow(LengthOfRange(starts[row], Elements<T>(inputs[1])[row], deltas[row]));
  }
  SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, splits.ToTensor(OutputType(c, 0))));
  SLUICE_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(kDTypeOf<T>, {splits.items()}));
  for (int64_t row = 0; row < splits.rows(); ++row) {
    T* const range = MutableElements<T>(values) + splits.start(row);
    for (int64_t i = 0; i < splits.length(row); ++i) {
      range[i] = i == 0 ? starts[row] : range[i - 1] + deltas[row];
    }
  }
  return SetOutput(c, 1, values.Cast(OutputType(c, 1)));
}

absl::Status MakeRanges(KernelContext& c) {
  if (IsInteger(OutputType(c, 1))) return SetRanges<int64_t>(c);
  return OutputType(c, 1) == DType::kDouble ? SetRanges<double>(c) : SetRanges<float>(c);
}

absl::Status RaggedToSparse(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Ragged ragged, Ragged::FromInputs(c, c.num_inputs() - 1));
  SLUICE_ASSIGN_OR_RETURN(const Sparse sparse, ragged.ToSparse());
  return sparse.SetOutputs(c);
}

constexpr int kFirstPartition = 3;

absl::StatusOr<RowSplits> SplitsFromRowIds(const KernelContext& c, int index, int64_t rows) {
  if (rows < 0) return InvalidArgument("it has %d rows", rows);
  SLUICE_ASSIGN_OR_RETURN(const Indices ids, SortedSegmentIds(c, index, rows));
  return RowSplits::FromRowOfEachItem(Point(ids.begin(), ids.size()), rows);
}

// Each level is given by its splits or by the row of each item. The number of rows may come first.
absl::StatusOr<std::vector<RowSplits>> LevelsOf(const KernelContext& c) {
  std::vector<RowSplits> levels;
  std::optional<int64_t> rows;
  int index = kFirstPartition;
  for (const std::string& kind : AttrOf<std::vector<std::string>>(c, "row_partition_types")) {
    if (kind == "FIRST_DIM_SIZE") {
      rows = ToInteger(c.input(index++));
      continue;
    }
    SLUICE_ASSIGN_OR_RETURN(levels.emplace_back(),
                            kind == "ROW_SPLITS" ? RowSplits::FromInput(c, index, std::nullopt)
                                                 : SplitsFromRowIds(c, index, rows.value_or(0)));
    if (rows && *rows != levels.back().rows()) {
      return InvalidArgument("%s has %d rows, but must have %d", InputName(c, index),
                             levels.back().rows(), *rows);
    }
    rows = levels.back().items();
    ++index;
  }
  if (levels.back().items() == c.input(1).dim(0)) return levels;
  return InvalidArgument("the rows have %d items, but values has shape %s", levels.back().items(),
                         c.input(1).shape());
}

// For each item of the last level, its place in a dense array of `dims`, or -1 if it is cut off.
absl::StatusOr<Places> PlacesOfItems(const std::vector<RowSplits>& levels, const Dims& dims) {
  Places places = PlacesBetween(0, levels.front().rows());
  for (int64_t& place : places) place = place < dims.front() ? place : -1;
  for (int axis = 1; const RowSplits& level : levels) {
    const Dim width = dims[axis++];
    SLUICE_ASSIGN_OR_RETURN(Places inner, level.RowOfEachItem());
    for (int64_t item = 0; item < level.items(); ++item) {
      const int64_t row = inner[item];
      const int64_t column = item - level.start(row);
      inner[item] = places[row] >= 0 && column < width ? (places[row] * width) + column : -1;
    }
    places = std::move(inner);
  }
  return places;
}

// A size of -1 in input 0, or a scalar there, stands for as much as the rows need.
absl::Status RaggedToDense(KernelContext& c) {
  const Tensor& values = c.input(1);
  SLUICE_ASSIGN_OR_RETURN(const std::vector<RowSplits> levels, LevelsOf(c));
  Dims dims = {levels.front().rows()};
  for (const RowSplits& level : levels) dims.push_back(level.longest());
  const Dims wanted = c.input(0).rank() == 0 ? Dims(dims.size(), -1) : ToDims(c.input(0));
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (wanted[axis] >= 0) dims[axis] = wanted[axis];
  }
  const Shape shape(JoinDims({dims, SubDims(values.shape().dims(), 1)}));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const dense, c.AllocateOutputOfShape(0, shape));
  CopyBlock(c, shape.dims(), c.input(2), {BroadcastStrides(c.input(2).shape(), shape.rank())},
            *dense, BlockOf(shape.dims()));
  SLUICE_ASSIGN_OR_RETURN(const Places places, PlacesOfItems(levels, dims));
  PutRows(values, places, *dense);
  return absl::OkStatus();
}

}  // namespace

void RegisterRaggedTensorKernels(KernelRegistry& kernels) {
  kernels.Add("RaggedGather", GatherRagged);
  kernels.Add("RaggedRange", MakeRanges);
  kernels.Add("RaggedTensorToSparse", RaggedToSparse);
  kernels.Add("RaggedTensorToTensor", RaggedToDense);
}

}  // namespace sluice::internal
