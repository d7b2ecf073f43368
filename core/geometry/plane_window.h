// The window of Pool2D and Im2Col, whose attrs have an entry for each spatial axis alone.
#pragma once

#include <limits>
#include <vector>

#include <absl/strings/str_join.h>

#include "core/geometry/axes.h"
#include "core/geometry/window.h"
#include "sluice/status.h"

namespace sluice::internal {

// Over `images`, which are [batch, channels, ...] and may be partly known.
inline absl::StatusOr<Window> PlaneWindow(const Attrs& attrs, const PartialShape& images) {
  Window window(attrs.get<std::vector<int64_t>>("ksize").size());
  for (const auto& [name, field] : {std::pair{"ksize", &WindowAxis::window_size},
                                    {"strides", &WindowAxis::stride},
                                    {"dilations", &WindowAxis::dilation},
                                    {"pads", &WindowAxis::padding_before}}) {
    const auto* list = attrs.get_if<std::vector<int64_t>>(name);
    if (list == nullptr) continue;
    const int64_t least = WindowAxis().*field;
    const auto fits = [&](int64_t x) {
      return x >= least && x <= std::numeric_limits<int32_t>::max();
    };
    if (list->size() != window.size() || !std::ranges::all_of(*list, fits)) {
      return InvalidArgument("%s is [%s], but must have %d entries from %d to 2^31 - 1", name,
                             absl::StrJoin(*list, ","), window.size(), least);
    }
    for (size_t i = 0; i < window.size(); ++i) window[i].*field = (*list)[i];
  }
  int place = 2;
  for (WindowAxis& axis : window) {
    axis.input_size = axis.output_size = images.dim(place++);
    if (axis.input_size == kUnknownDim) continue;
    const Dim reach = ((axis.window_size - 1) * axis.dilation) + 1;
    const Dim padded = AddDims(axis.input_size, 2 * axis.padding_before);
    if (reach - padded > axis.stride) {
      return InvalidArgument("a window that spans %d does not fit in a size of %d", reach, padded);
    }
    axis.output_size = reach > padded ? 0 : ((padded - reach) / axis.stride) + 1;
  }
  return window;
}

}  // namespace sluice::internal
