#include "core/geometry/broadcast.h"

#include <algorithm>

#include "sluice/status.h"

namespace sluice::internal {
namespace {

// The size along `axis` once `dims` has been padded with ones in front, up to `rank`.
Dim PaddedDim(const Dims& dims, int axis, int rank) {
  const int own_axis = axis - (rank - static_cast<int>(dims.size()));
  return own_axis < 0 ? 1 : dims[own_axis];
}

}  // namespace

absl::StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b) {
  if (!a.has_rank() || !b.has_rank()) return PartialShape::Unknown();
  const int rank = std::max(a.rank(), b.rank());
  Dims dims(rank);
  for (int axis = 0; axis < rank; ++axis) {
    const Dim x = PaddedDim(a.dims(), axis, rank);
    const Dim y = PaddedDim(b.dims(), axis, rank);
    if (x == 1 || y == 1) {
      dims[axis] = x == 1 ? y : x;
    } else if (Compatible(x, y)) {
      dims[axis] = std::max(x, y);
    } else {
      return InvalidArgument(
          "shapes %s and %s do not broadcast: sizes %d and %d differ, and neither is 1", a, b, x,
          y);
    }
  }
  return PartialShape(std::move(dims));
}

Dims BroadcastStrides(const Shape& shape, int rank) {
  Dims strides(rank);
  int64_t stride = 1;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const Dim dim = PaddedDim(shape.dims(), axis, rank);
    strides[axis] = dim == 1 ? 0 : stride;
    stride *= dim;
  }
  return strides;
}

int64_t BroadcastSource(const Shape& shape, const Shape& result, int64_t offset) {
  int64_t source = 0;
  int64_t stride = 1;
  for (int axis = -1; axis >= -shape.rank(); --axis) {
    if (shape.dim(axis) > 1) source += offset % result.dim(axis) * stride;
    offset /= result.dim(axis);
    stride *= shape.dim(axis);
  }
  return source;
}

Dims BroadcastAxes(const Shape& operand, const Shape& result) {
  Dims axes;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (PaddedDim(operand.dims(), axis, result.rank()) == 1) axes.push_back(axis);
  }
  return axes;
}

}  // namespace sluice::internal
