// The parts of a tensor that have a range of their own: its slices along an axis, or all of it.
#pragma once

#include "kernels/kernel_kit.h"

namespace sluice::internal {

class RangeChannels {
 public:
  // An axis of -1 stands for none.
  RangeChannels(const Tensor& x, int64_t axis)
      : split_(axis < 0 ? Shape::Split{1, 1, x.size()}
                        : x.shape().SplitAround(static_cast<int>(axis))) {}

  int64_t size() const { return split_.middle; }

  // Calls `visit` with the offset of each element.
  template <typename Visit>
  void ForEachIn(int64_t channel, const Visit& visit) const {
    for (int64_t outer = 0; outer < split_.outer && split_.inner > 0; ++outer) {
      const int64_t first = ((outer * split_.middle) + channel) * split_.inner;
      for (int64_t at = first; at < first + split_.inner; ++at) visit(at);
    }
  }

 private:
  Shape::Split split_;
};

inline absl::Status CheckRangeOrder(double min, double max) {
  if (min <= max) return absl::OkStatus();
  return InvalidArgument("the range is from %g to %g, which is not in order", min, max);
}

}  // namespace sluice::internal
