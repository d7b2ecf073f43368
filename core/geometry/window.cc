#include "core/geometry/window.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <absl/strings/str_join.h>

#include "core/geometry/axes.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// Reads an attr that has `per_axis` entries for each axis of the input, and returns those of the
// spatial axes. The others must be `neutral`, which is also the least that any entry may be.
absl::StatusOr<Dims> SpatialEntries(const Attrs& attrs, const char* name, int rank, int first_axis,
                                    int per_axis, int64_t neutral) {
  const auto all = attrs.get<std::vector<int64_t>>(name);
  const auto invalid = [&](const std::string& rule) {
    return InvalidArgument("%s is [%s], but %s", name, absl::StrJoin(all, ","), rule);
  };
  if (std::ssize(all) != int64_t{rank} * per_axis) {
    return invalid(absl::StrFormat("must have %d entries", rank * per_axis));
  }
  Dims spatial;
  for (int i = 0; i < std::ssize(all); ++i) {
    if (all[i] < neutral || all[i] > std::numeric_limits<int32_t>::max()) {
      return invalid(absl::StrFormat("its entries must be from %d to 2^31 - 1", neutral));
    }
    if (const int axis = (i / per_axis) - first_axis; axis >= 0 && axis < rank - 2) {
      spatial.push_back(all[i]);
    } else if (all[i] != neutral) {
      return invalid(absl::StrFormat("must be %d for the batch and the channels", neutral));
    }
  }
  return spatial;
}

absl::Status PlaceWindow(WindowAxis& axis, bool is_same, Dim padding_after) {
  if (axis.window_size == 0) return InvalidArgument("the window is empty");
  if (axis.input_size == kUnknownDim || axis.window_size == kUnknownDim) return absl::OkStatus();
  const Dim reach = AddDims(MultiplyDims(axis.window_size - 1, axis.dilation), 1);
  if (is_same) {
    axis.output_size = AddDims(axis.input_size, axis.stride - 1) / axis.stride;
    const Dim last_start = std::max<Dim>(axis.output_size - 1, 0) * axis.stride;
    axis.padding_before = std::max<Dim>(AddDims(last_start, reach) - axis.input_size, 0) / 2;
    return absl::OkStatus();
  }
  const Dim padded = AddDims(axis.input_size, axis.padding_before + padding_after);
  if (reach - padded > axis.stride) {
    return InvalidArgument("a window that spans %d does not fit in a size of %d", reach, padded);
  }
  axis.output_size = reach > padded ? 0 : ((padded - reach) / axis.stride) + 1;
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Window> ResolveWindow(const Attrs& attrs, const Dims& input, const Dims& window) {
  const int rank = static_cast<int>(input.size());
  const int first = ChannelAxis(attrs.get<std::string>("data_format")) == 1 ? 2 : 1;
  const auto padding = attrs.get<std::string>("padding");
  SLUICE_ASSIGN_OR_RETURN(const Dims strides, SpatialEntries(attrs, "strides", rank, first, 1, 1));
  SLUICE_ASSIGN_OR_RETURN(const Dims dilations,
                          SpatialEntries(attrs, "dilations", rank, first, 1, 1));
  Dims pads(2 * window.size(), 0);
  if (padding == "EXPLICIT") {
    SLUICE_ASSIGN_OR_RETURN(pads, SpatialEntries(attrs, "explicit_paddings", rank, first, 2, 0));
  } else if (!attrs.get<std::vector<int64_t>>("explicit_paddings").empty()) {
    return InvalidArgument("explicit_paddings is given, but padding is %s", padding);
  }

  Window axes;
  for (size_t i = 0; i < window.size(); ++i) {
    axes.push_back({.input_size = input[first + i],
                    .window_size = window[i],
                    .output_size = kUnknownDim,
                    .stride = strides[i],
                    .dilation = dilations[i],
                    .padding_before = pads[2 * i]});
    SLUICE_RETURN_IF_ERROR(PlaceWindow(axes.back(), padding == "SAME", pads[(2 * i) + 1]));
  }
  return axes;
}

}  // namespace sluice::internal
