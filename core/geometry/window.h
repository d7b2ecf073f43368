// A window that slides over the spatial axes of an image, as in convolution.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "sluice/attrs.h"
#include "sluice/shape.h"

namespace sluice::internal {

// Output position o reads the input at o * stride + k * dilation - padding_before, for each k
// below window_size.
struct WindowAxis {
  Dim input_size;
  Dim window_size;
  Dim output_size;
  Dim stride;
  Dim dilation;
  Dim padding_before;
};

using Window = absl::InlinedVector<WindowAxis, 3>;

// Reads the attrs strides, dilations, padding, explicit_paddings and data_format. `input` has a
// batch axis and a channel axis besides those of `window`. Sizes may be unknown.
absl::StatusOr<Window> ResolveWindow(const Attrs& attrs, const Dims& input, const Dims& window);

}  // namespace sluice::internal
