// NumPy's broadcasting: shapes are aligned at their last axes, and a size of 1 stretches.
#pragma once

#include <absl/status/statusor.h>

#include "sluice/shape.h"

namespace sluice::internal {

absl::StatusOr<PartialShape> BroadcastShapes(const PartialShape& a, const PartialShape& b);

// The strides with which a row-major tensor of `shape` is read as one of `rank` axes: 0 along each
// axis that stretches.
Dims BroadcastStrides(const Shape& shape, int rank);

// Which element of a tensor of `shape` is element `offset` of its broadcast to `result`.
int64_t BroadcastSource(const Shape& shape, const Shape& result, int64_t offset);

// The axes of `result` over which to sum to get back to `operand`, which was broadcast to it.
Dims BroadcastAxes(const Shape& operand, const Shape& result);

}  // namespace sluice::internal
