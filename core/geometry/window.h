// A window that slides over the spatial axes of an image, as in convolution and pooling.
#pragma once

#include <string>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>

#include "sluice/attrs.h"
#include "sluice/shape.h"

namespace sluice::internal {

// The sizes of a batch of images, in whichever order a data_format puts them.
struct ImageDims {
  static ImageDims From(const Dims& dims, bool channels_first);
  Dims InOrder(bool channels_first) const;

  Dim batch;
  Dims spatial;
  Dim channels;
};

// What the attr data_format says. An op without one has its channels last.
bool HasChannelsFirst(const Attrs& attrs);

// How a node asks for its window. The lists have entries for the batch and the channels too.
struct WindowSettings {
  struct List {
    const char* name;  // Of the attr.
    Dims entries;
  };

  explicit WindowSettings(const Attrs& attrs);

  List sizes;  // Not for a convolution, whose filter has them.
  List strides;
  List dilations;  // Empty if the op has none.
  List explicit_paddings;
  std::string padding;
  bool channels_first;
};

// Output position o reads the input at o * stride + k * dilation - padding_before, for each k
// below window_size.
struct WindowAxis {
  Dim input_size = 1;
  Dim window_size = 1;
  Dim output_size = 1;
  Dim stride = 1;
  Dim dilation = 1;
  Dim padding_before = 0;
};

using Window = absl::InlinedVector<WindowAxis, 3>;

Dims OutputSizes(const Window& window);

// Whether it is 3 x 3 or 5 x 5, with a stride of 1 or of 2 both ways, and no dilation.
inline bool IsUsualSquare(const Window& window) {
  const auto is_usual = [&](const WindowAxis& axis) {
    return (axis.window_size == 3 || axis.window_size == 5) && axis.stride <= 2 &&
           axis.dilation == 1 && axis.window_size == window[0].window_size &&
           axis.stride == window[0].stride;
  };
  return window.size() == 2 && is_usual(window[0]) && is_usual(window[1]);
}

// Lays a window of `sizes` over the spatial axes of `input`. Sizes of either may be unknown.
absl::StatusOr<Window> ResolveWindow(const WindowSettings& settings, const ImageDims& input,
                                     const Dims& sizes);
// The same, for the sizes that the settings give.
absl::StatusOr<Window> ResolveWindow(const WindowSettings& settings, const ImageDims& input);

// A 2-D pool may slide along the channels as well. They are then the window's last axis, and each
// position has one channel.
struct Pooling {
  Window window;
  Dim channels;
  ImageDims output;
};
absl::StatusOr<Pooling> ResolvePooling(const WindowSettings& settings, const ImageDims& input);

}  // namespace sluice::internal
