// The meaning of StridedSlice's arguments: NumPy's basic indexing, encoded as vectors and masks.
#pragma once

#include <absl/status/statusor.h>

#include "sluice/attrs.h"
#include "sluice/shape.h"

namespace sluice::internal {

// Bit i of each mask is about entry i of begin, end and strides.
struct SliceMasks {
  static SliceMasks From(const Attrs& attrs);

  uint64_t begin;
  uint64_t end;
  uint64_t ellipsis;
  uint64_t new_axis;
  uint64_t shrink_axis;
};

struct StridedSlice {
  // For each axis of the input. Where its size is unknown, so is the count.
  Dims starts;
  Dims steps;
  Dims counts;
  // The counts, with new axes put in and shrunk ones left out.
  Dims output_dims;
};

// `begin`, `end` and `strides` have equal lengths.
absl::StatusOr<StridedSlice> ResolveStridedSlice(const Dims& input, const Dims& begin,
                                                 const Dims& end, const Dims& strides,
                                                 const SliceMasks& masks);

}  // namespace sluice::internal
