// Folding a tensor along some of its axes.
#pragma once

#include <string>

#include "core/geometry/axes.h"
#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// Long axes are folded in runs, and then the runs' results. That bounds the rounding error and
// shares out the work, in an order that depends on the shape alone.
class Reducer {
 public:
  // `op` is an associative binary op, such as "Add". Narrow floats must be widened first.
  Reducer(const std::string& op, DType dtype);

  // `shape` has one element for each position along the other axes.
  absl::StatusOr<Tensor> Reduce(const KernelContext& c, Tensor x, const AxisSet& axes,
                                const Shape& shape) const;

 private:
  // Returns [outer, number of runs, inner].
  absl::StatusOr<Tensor> FoldRuns(const KernelContext& c, const Tensor& x,
                                  const Shape::Split& split) const;
  // Folds `count` rows that lie `stride` apart, over their first `width` elements.
  void FoldRows(DType dtype, const void* rows, int64_t count, int64_t stride, int64_t width,
                void* result) const;

  BinaryLoop combine_;
  FoldLoop fold_;
};

}  // namespace sluice::internal
