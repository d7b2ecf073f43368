#include "core/geometry/axes.h"

#include <limits>
#include <numeric>

#include "sluice/status.h"

namespace sluice::internal {
namespace {

constexpr Dim kTooLarge = std::numeric_limits<Dim>::max();

}  // namespace

absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (rank == 0) return InvalidArgument("axis %d is out of range: a scalar has no axes", axis);
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis %d is out of range: it must be from %d to %d", axis, -rank,
                           rank - 1);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

absl::StatusOr<AxisSet> NormalizeAxes(absl::Span<const int64_t> axes, int rank) {
  AxisSet set;
  for (const int64_t axis : axes) {
    SLUICE_ASSIGN_OR_RETURN(const int normalized, NormalizeAxis(axis, rank));
    set.set(normalized);
  }
  return set;
}

Dim AddDims(Dim a, Dim b) {
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  Dim sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? kTooLarge : sum;
}

Dim MultiplyDims(Dim a, Dim b) {
  if (a == 0 || b == 0) return 0;
  if (a == kUnknownDim || b == kUnknownDim) return kUnknownDim;
  Dim product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kTooLarge : product;
}

Dim ElementCount(const PartialShape& shape) {
  if (!shape.has_rank()) return kUnknownDim;
  return std::accumulate(shape.dims().begin(), shape.dims().end(), Dim{1}, MultiplyDims);
}

Dims JoinDims(std::initializer_list<Dims> parts) {
  Dims joined;
  for (const Dims& part : parts) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

}  // namespace sluice::internal
