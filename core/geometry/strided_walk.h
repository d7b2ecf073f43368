// Walking over up to four arrays in step, each with strides of its own. Broadcasting, slicing,
// tiling, padding and transposing are all such walks.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>
#include <absl/types/span.h>

#include "sluice/shape.h"

namespace sluice::internal {

Dims RowMajorStrides(const Dims& dims);

// Where the elements of a block lie in an array.
struct Layout {
  Dims strides;
  int64_t offset = 0;
};

// Drops the axes of size 1, and joins the neighbours that every array has in one stretch. The first
// `num_fixed` axes stay as they are.
void MergeAxes(Dims& block, absl::Span<Dims> strides, size_t num_fixed = 0);

class StridedWalk {
 public:
  using Offsets = std::array<int64_t, 4>;  // In elements, one for each array.

  // Axes that are contiguous in every array are merged, so that runs are as long as they can be.
  StridedWalk(const Dims& dims, std::initializer_list<Dims> strides);

  int64_t size() const { return size_; }
  // How far each array moves from one element of a run to the next.
  const Offsets& steps() const { return axes_.back().strides; }

  // Visits the positions [begin, end), in row-major order, as runs along the innermost axis.
  void ForEachRun(int64_t begin, int64_t end,
                  absl::FunctionRef<void(const Offsets& starts, int64_t length)> visit) const;

 private:
  struct Axis {
    Dim size;
    Offsets strides;
  };

  absl::InlinedVector<Axis, 4> axes_;  // Never empty.
  int64_t size_ = 1;
};

}  // namespace sluice::internal
