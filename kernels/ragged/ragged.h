// Ragged tensors, as kernels work on them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/rows.h"
#include "kernels/sparse/sparse.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// A division of items into consecutive rows.
class RowSplits {
 public:
  // `starts` has where each row starts, and then the number of items, which must be `items` if that
  // is given. Messages call it `name`.
  static absl::StatusOr<RowSplits> Of(const Tensor& starts, std::optional<int64_t> items,
                                      absl::string_view name);
  static absl::StatusOr<RowSplits> FromInput(const KernelContext& c, int index,
                                             std::optional<int64_t> items);
  // `row_of` is sorted, and in [0, rows).
  static absl::StatusOr<RowSplits> FromRowOfEachItem(absl::Span<const int64_t> row_of,
                                                     int64_t rows);
  static absl::StatusOr<RowSplits> Uniform(int64_t rows, int64_t length);

  int64_t rows() const { return std::ssize(starts_) - 1; }
  int64_t items() const { return starts_.back(); }
  int64_t start(int64_t row) const { return starts_[row]; }
  int64_t length(int64_t row) const { return starts_[row + 1] - starts_[row]; }
  int64_t longest() const;
  bool operator==(const RowSplits&) const = default;

  // An overflow gives more items than any tensor can have.
  void AddRow(int64_t length);

  absl::StatusOr<Places> RowOfEachItem() const;
  absl::StatusOr<Tensor> ToTensor(DType dtype) const;

 private:
  Places starts_ = {0};
};

// The items of each level are the rows of the next, and those of the last are the rows of `values`.
struct Ragged {
  // The first inputs and outputs are the levels, and the next is the values.
  static absl::StatusOr<Ragged> FromInputs(const KernelContext& c, int num_levels);
  absl::Status SetOutputs(KernelContext& c) const;

  // The levels that make a list of items an array of `dims`.
  static absl::StatusOr<std::vector<RowSplits>> UniformLevels(const Dims& dims);

  // Some rows of level `outermost`, without the levels above it.
  absl::StatusOr<Ragged> Take(Places rows, size_t outermost = 0) const;
  // It must have a level.
  absl::StatusOr<Sparse> ToSparse() const;

  std::vector<RowSplits> levels;
  Tensor values;
};

}  // namespace sluice::internal
