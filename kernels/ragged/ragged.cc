#include "kernels/ragged/ragged.h"

#include <numeric>

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// A tensor with no elements can claim any number of rows.
absl::Status CheckRoomForRows(int64_t count) {
  return CheckRoomFor(count, "rows", {2, sizeof(int64_t)});
}

}  // namespace

absl::StatusOr<RowSplits> RowSplits::Of(const Tensor& starts, std::optional<int64_t> items,
                                        absl::string_view name) {
  RowSplits splits;
  splits.starts_ = IsInteger(starts.dtype()) && starts.rank() == 1 ? ToPlaces(starts) : Places();
  if (splits.starts_.empty() || splits.start(0) != 0 || !std::ranges::is_sorted(splits.starts_)) {
    return InvalidArgument("%s is %s, but must start with 0 and never fall", name,
                           starts.ToString(/*max_elements=*/12));
  }
  if (!items || *items == splits.items()) return splits;
  return InvalidArgument("%s ends with %d, but there are %d items to divide", name, splits.items(),
                         *items);
}

absl::StatusOr<RowSplits> RowSplits::FromInput(const KernelContext& c, int index,
                                               std::optional<int64_t> items) {
  return Of(c.input(index), items, InputName(c, index));
}

absl::StatusOr<RowSplits> RowSplits::FromRowOfEachItem(absl::Span<const int64_t> row_of,
                                                       int64_t rows) {
  SLUICE_RETURN_IF_ERROR(CheckRoomForRows(rows));
  RowSplits splits;
  splits.starts_.resize(rows + 1);
  for (const int64_t row : row_of) ++splits.starts_[row + 1];
  std::partial_sum(splits.starts_.begin(), splits.starts_.end(), splits.starts_.begin());
  return splits;
}

absl::StatusOr<RowSplits> RowSplits::Uniform(int64_t rows, int64_t length) {
  SLUICE_RETURN_IF_ERROR(CheckRoomForRows(rows));
  RowSplits splits;
  for (int64_t row = 0; row < rows; ++row) splits.AddRow(length);
  return splits;
}

int64_t RowSplits::longest() const {
  int64_t most = 0;
  for (int64_t row = 0; row < rows(); ++row) most = std::max(most, length(row));
  return most;
}

void RowSplits::AddRow(int64_t length) { starts_.push_back(AddDims(items(), length)); }

absl::StatusOr<Places> RowSplits::RowOfEachItem() const {
  SLUICE_RETURN_IF_ERROR(CheckRoomForRows(items()));
  Places row_of(items());
  for (int64_t row = 0; row < rows(); ++row) {
    std::fill_n(row_of.begin() + start(row), length(row), row);
  }
  return row_of;
}

absl::StatusOr<Tensor> RowSplits::ToTensor(DType dtype) const {
  return IntegerVector(dtype, starts_);
}

absl::StatusOr<Ragged> Ragged::FromInputs(const KernelContext& c, int num_levels) {
  Ragged ragged = {.levels = std::vector<RowSplits>(num_levels), .values = c.input(num_levels)};
  for (int level = num_levels - 1; level >= 0; --level) {
    const int64_t items =
        level + 1 < num_levels ? ragged.levels[level + 1].rows() : ragged.values.dim(0);
    SLUICE_ASSIGN_OR_RETURN(ragged.levels[level], RowSplits::FromInput(c, level, items));
  }
  return ragged;
}

absl::Status Ragged::SetOutputs(KernelContext& c) const {
  int output = 0;
  for (; output < std::ssize(levels); ++output) {
    SLUICE_RETURN_IF_ERROR(SetOutput(c, output, levels[output].ToTensor(OutputType(c, output))));
  }
  return SetOutput(c, output, values);
}

absl::StatusOr<std::vector<RowSplits>> Ragged::UniformLevels(const Dims& dims) {
  std::vector<RowSplits> uniform;
  for (size_t axis = 1; axis < dims.size(); ++axis) {
    const int64_t rows = axis == 1 ? dims.front() : uniform.back().items();
    SLUICE_ASSIGN_OR_RETURN(uniform.emplace_back(), RowSplits::Uniform(rows, dims[axis]));
  }
  return uniform;
}

absl::StatusOr<Ragged> Ragged::Take(Places rows, size_t outermost) const {
  Ragged taken;
  for (const RowSplits& level : absl::MakeSpan(levels).subspan(outermost)) {
    RowSplits& own = taken.levels.emplace_back();
    for (const int64_t row : rows) own.AddRow(level.length(row));
    SLUICE_RETURN_IF_ERROR(CheckRoomForRows(own.items()));
    Places items(own.items());
    for (int64_t i = 0; i < own.rows(); ++i) {
      std::iota(items.begin() + own.start(i), items.begin() + own.start(i + 1),
                level.start(rows[i]));
    }
    rows = std::move(items);
  }
  SLUICE_ASSIGN_OR_RETURN(taken.values, TakeRows(values, rows));
  return taken;
}

absl::StatusOr<Sparse> Ragged::ToSparse() const {
  Sparse sparse = {.points = Points(1), .values = {}, .shape = {levels.front().rows()}};
  for (int64_t row = 0; row < sparse.shape.front(); ++row) sparse.points.Add({row});
  const auto add_axis = [&](const RowSplits& level, Dim size) -> absl::Status {
    Points longer(sparse.points.rank() + 1);
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(level.items(), "entries", {longer.rank(), sizeof(Dim)}));
    for (int64_t row = 0; row < level.rows(); ++row) {
      for (int64_t i = 0; i < level.length(row); ++i) longer.Add(sparse.points[row], {i});
    }
    sparse.points = std::move(longer);
    sparse.shape.push_back(size);
    return absl::OkStatus();
  };
  for (const RowSplits& level : levels) SLUICE_RETURN_IF_ERROR(add_axis(level, level.longest()));
  for (const Dim size : SubDims(values.shape().dims(), 1)) {
    SLUICE_ASSIGN_OR_RETURN(const RowSplits level, RowSplits::Uniform(sparse.points.size(), size));
    SLUICE_RETURN_IF_ERROR(add_axis(level, size));
  }
  SLUICE_ASSIGN_OR_RETURN(sparse.values, values.Reshaped({values.size()}));
  return sparse;
}

}  // namespace sluice::internal
