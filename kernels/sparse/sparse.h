// Sparse tensors, as kernels work on them.
#pragma once

#include <cstdint>

#include "kernels/rows.h"
#include "sluice/kernel.h"

namespace sluice::internal {

using Point = absl::Span<const int64_t>;

// A list of coordinates, all of one rank.
class Points {
 public:
  Points() = default;
  explicit Points(int64_t rank) : rank_(rank) {}
  // Copies the rows of an integer matrix. A vector holds points of rank 1.
  explicit Points(const Tensor& indices);

  int64_t rank() const { return rank_; }
  int64_t size() const { return size_; }
  Point operator[](int64_t i) const {
    return absl::MakeSpan(coordinates_).subspan(i * rank_, rank_);
  }

  // Returns the new point, which is valid until the next is added.
  absl::Span<int64_t> Add(Point front, Point back = {});

  Points Take(absl::Span<const int64_t> sources) const;
  // The coordinates along some axes.
  Points Along(absl::Span<const int64_t> axes) const;
  // Which point comes first in row-major order, which second, and so on. Equal ones keep theirs.
  Places SortedOrder() const;

  // The messages call the points `name`. `shape` may be that of their first axes alone.
  absl::Status CheckInside(const Dims& shape, absl::string_view name) const;
  absl::Status CheckRising(absl::string_view name) const;
  // Where each lies in a row-major array of a valid `shape`, which it must be inside.
  absl::StatusOr<Places> OffsetsIn(const Shape& shape, absl::string_view name) const;

  absl::StatusOr<Tensor> ToTensor() const;

 private:
  int64_t rank_ = 0;
  int64_t size_ = 0;
  Places coordinates_;
};

struct PointGroups {
  explicit PointGroups(const Points& points);

  Points distinct;  // In row-major order.
  Places group_of;  // For each point, which of those it is.
};

// Nothing says that the points are in order, or inside the shape.
struct Sparse {
  // The indices are input or output `first`; the values and the shape follow, each `step` later.
  static absl::StatusOr<Sparse> FromInputs(const KernelContext& c, int first = 0, int step = 1);
  absl::Status SetOutputs(KernelContext& c, int first = 0, int step = 1) const;

  // For parts that no shape function has seen.
  static absl::StatusOr<Sparse> FromParts(const Tensor& indices, const Tensor& values,
                                          const Tensor& shape);

  absl::StatusOr<Sparse> Take(absl::Span<const int64_t> entries) const;

  Points points;
  Tensor values;
  Dims shape;
};

}  // namespace sluice::internal
