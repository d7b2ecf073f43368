// Windows that slide over images. Paddle keeps an image as a row of [channel, y, x]; the ops get
// [row, y, x, channel], which is all that TensorFlow takes on a CPU.
#pragma once

#include <algorithm>
#include <vector>

#include "importers/paddle/layer.h"

namespace sluice::internal::paddle {

struct SlidingAxis {
  Dim image;
  Dim positions;  // Of the window.
  Dim window;
  Dim stride;
  Dim padding;
  Dim dilation = 1;

  Dim reach() const { return ((window - 1) * dilation) + 1; }
  // The size of the image with as much padding as makes exactly `positions` windows fit.
  Dim canvas() const { return std::max(((positions - 1) * stride) + reach(), padding + image); }
};

struct Windows {
  // Notes a fault unless the sizes agree. Nothing else may be used without that.
  bool Check(Layer& layer) const;

  Output OnCanvas(const Output& images, double fill = 0) const;
  Output OffCanvas(const Output& canvases) const;

  // As attrs.
  std::vector<int64_t> sizes() const { return {1, y.window, x.window, 1}; }
  std::vector<int64_t> strides() const { return {1, y.stride, x.stride, 1}; }
  std::vector<int64_t> dilations() const { return {1, y.dilation, x.dilation, 1}; }

  SlidingAxis y;
  SlidingAxis x;
};

// Input `index` as images.
Output InputImages(Layer& layer, int index, Dim channels, Dim height, Dim width);
// Images as rows of `size`.
Output ToRows(const Output& images, Dim size);

// A pair of amounts for each axis.
Tensor Paddings(const Dims& amounts);

}  // namespace sluice::internal::paddle
