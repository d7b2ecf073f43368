#include "sluice/shape.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ostream>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace sluice {
namespace {

// Negative if no tensor can have these sizes. Zeros are left out of the overflow check, so that
// the product of any of a valid shape's sizes is safe to compute.
int64_t CountElements(const Dims& dims) {
  if (dims.size() > kMaxRank) return -1;
  int64_t product = 1;
  bool is_empty = false;
  for (const Dim dim : dims) {
    if (dim < 0 || __builtin_mul_overflow(product, std::max<Dim>(dim, 1), &product)) return -1;
    is_empty |= dim == 0;
  }
  return is_empty ? 0 : product;
}

}  // namespace

Shape::Shape(Dims dims) : dims_(std::move(dims)), num_elements_(CountElements(dims_)) {}

int64_t Shape::num_elements(int first, int last) const {
  return std::accumulate(dims_.begin() + first, dims_.begin() + last, int64_t{1},
                         std::multiplies<>());
}

Shape::Split Shape::SplitAround(int axis) const {
  if (axis < 0) axis += rank();
  return {.outer = num_elements(0, axis),
          .middle = dims_[axis],
          .inner = num_elements(axis + 1, rank())};
}

std::string Shape::ToString() const { return absl::StrCat("[", absl::StrJoin(dims_, ","), "]"); }

PartialShape PartialShape::Unknown() {
  PartialShape shape;
  shape.has_rank_ = false;
  return shape;
}

Dim PartialShape::dim(int axis) const {
  if (axis < 0) axis += rank();
  return axis >= 0 && axis < rank() ? dims_[axis] : kUnknownDim;
}

std::optional<Shape> PartialShape::known() const {
  if (!has_rank_ || std::ranges::count(dims_, kUnknownDim) > 0) return std::nullopt;
  return Shape(dims_);
}

bool PartialShape::Admits(const Shape& shape) const {
  return !has_rank_ || std::ranges::equal(dims_, shape.dims(), Compatible);
}

std::string PartialShape::ToString() const {
  if (!has_rank_) return "[...]";
  const auto append_dim = [](std::string* out, Dim dim) {
    absl::StrAppend(out, dim == kUnknownDim ? "?" : absl::StrCat(dim));
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ",", append_dim), "]");
}

std::optional<PartialShape> Merge(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank()) return b;
  if (!b.has_rank()) return a;
  if (!std::ranges::equal(a.dims(), b.dims(), Compatible)) return std::nullopt;
  Dims dims = a.dims();
  for (int axis = 0; axis < a.rank(); ++axis) dims[axis] = std::max(dims[axis], b.dim(axis));
  return PartialShape(std::move(dims));
}

FormatsAsString AbslFormatConvert(const PartialShape& shape,
                                  const absl::FormatConversionSpec& /*spec*/,
                                  absl::FormatSink* sink) {
  sink->Append(shape.ToString());
  return {true};
}

FormatsAsString AbslFormatConvert(const Shape& shape, const absl::FormatConversionSpec& /*spec*/,
                                  absl::FormatSink* sink) {
  sink->Append(shape.ToString());
  return {true};
}

std::ostream& operator<<(std::ostream& out, const PartialShape& shape) {
  return out << shape.ToString();
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.ToString(); }

}  // namespace sluice
