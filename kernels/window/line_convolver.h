// Depthwise convolution of float32 with the usual square filters, from lines that may lie anywhere.
#pragma once

#include <optional>
#include <vector>

#include <absl/functional/function_ref.h>

#include "core/geometry/window.h"
#include "kernels/loops/loop_types.h"

namespace sluice::internal {

class LineConvolver {
 public:
  // Empty if no loop suits the window. The epilogue has no addend.
  static std::optional<LineConvolver> For(const Window& window, int64_t channels,
                                          const float* filter, const Epilogue& epilogue);

  int64_t cost_per_line() const;
  // Writes the lines [first, end) of one image, side by side. `source` gives a line of its input.
  void Convolve(int64_t first, int64_t end, absl::FunctionRef<const float*(int64_t)> source,
                float* results) const;

 private:
  DepthwiseLoop loop_ = {};
  WindowAxis down_;
  LinePair lines_ = {};
  std::vector<float> zeros_;
};

}  // namespace sluice::internal
