// The shapes of tensors: exact ones, and the partly known ones of a graph that has not run yet.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string>
#include <utility>

#include <absl/container/inlined_vector.h>
#include <absl/types/span.h>

#include "sluice/dtype.h"

namespace sluice {

using Dim = int64_t;
using Dims = absl::InlinedVector<Dim, 4>;

inline constexpr Dim kUnknownDim = -1;
inline constexpr int kMaxRank = 64;

// The size of a tensor along each axis. Elements are laid out in row-major order.
class Shape {
 public:
  Shape() = default;  // A scalar.
  Shape(std::initializer_list<Dim> dims) : Shape(Dims(dims)) {}
  explicit Shape(Dims dims);

  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end.
  Dim dim(int axis) const { return dims_[axis < 0 ? axis + rank() : axis]; }

  // False if a size is negative, or the rank or the element count is too large for any tensor.
  bool is_valid() const { return num_elements_ >= 0; }
  int64_t num_elements() const { return num_elements_; }
  // The product of the sizes of the axes in [first, last).
  int64_t num_elements(int first, int last) const;

  // Views any rank as three: the axes before `axis`, that axis, and the axes after it.
  struct Split {
    int64_t outer;
    int64_t middle;
    int64_t inner;
  };
  Split SplitAround(int axis) const;

  std::string ToString() const;  // "[2,3]"
  friend bool operator==(const Shape& a, const Shape& b) { return a.dims_ == b.dims_; }

 private:
  Dims dims_;
  int64_t num_elements_ = 1;
};

// A shape in which any size, or the rank itself, may be unknown.
class PartialShape {
 public:
  PartialShape() = default;  // A scalar.
  PartialShape(std::initializer_list<Dim> dims) : dims_(dims) {}
  explicit PartialShape(Dims dims) : dims_(std::move(dims)) {}
  PartialShape(const Shape& shape) : dims_(shape.dims()) {}  // NOLINT(*-explicit-constructor)

  static PartialShape Unknown();
  static PartialShape OfRank(int rank) { return PartialShape(Dims(rank, kUnknownDim)); }

  bool has_rank() const { return has_rank_; }
  // Without a rank, these are 0 and empty.
  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  // A negative axis counts from the end. The size along an axis that is not there is unknown.
  Dim dim(int axis) const;

  // The exact shape, if everything is known.
  std::optional<Shape> known() const;
  // Whether a tensor of this shape can have `shape`.
  bool Admits(const Shape& shape) const;

  std::string ToString() const;  // "[?,3]", or "[...]" without a rank.
  friend bool operator==(const PartialShape& a, const PartialShape& b) = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// Whether two sizes can be equal.
inline bool Compatible(Dim a, Dim b) { return a == b || a == kUnknownDim || b == kUnknownDim; }

// All that is known of a shape that is both `a` and `b`; nothing if no shape is.
std::optional<PartialShape> Merge(const PartialShape& a, const PartialShape& b);

FormatsAsString AbslFormatConvert(const PartialShape& shape, const absl::FormatConversionSpec& spec,
                                  absl::FormatSink* sink);
FormatsAsString AbslFormatConvert(const Shape& shape, const absl::FormatConversionSpec& spec,
                                  absl::FormatSink* sink);
std::ostream& operator<<(std::ostream& out, const PartialShape& shape);
std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace sluice
