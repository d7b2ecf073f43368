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

// Ops differ in what they call some of the lists.
WindowSettings::List ListAttr(const Attrs& attrs, const char* name, const char* alias = "") {
  if (attrs.Find(alias) != nullptr) name = alias;
  const auto entries = attrs.get<std::vector<int64_t>>(name);
  return {.name = name, .entries = {entries.begin(), entries.end()}};
}

// Reads a list that has `per_axis` entries for each axis of the input, and returns those of the
// spatial axes. The others must be `neutral`, which is also the least that any entry may be.
absl::StatusOr<Dims> SpatialEntries(const WindowSettings& settings,
                                    const WindowSettings::List& list, const ImageDims& input,
                                    int per_axis = 1, int64_t neutral = 1) {
  const Dims& all = list.entries;
  const auto invalid = [&](const std::string& rule) {
    return InvalidArgument("%s is [%s], but %s", list.name, absl::StrJoin(all, ","), rule);
  };
  const int64_t rank = std::ssize(input.spatial) + 2;
  if (std::ssize(all) != rank * per_axis) {
    return invalid(absl::StrFormat("must have %d entries", rank * per_axis));
  }
  const int first_axis = settings.channels_first ? 2 : 1;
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
  axis.output_size = kUnknownDim;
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

// Takes a 2-D pool's entry for the channels out of a list, and leaves 1 in its place.
Dim TakeChannelEntry(WindowSettings::List& list, bool channels_first) {
  if (list.entries.size() != 4) return 1;
  Dim& entry = list.entries[channels_first ? 1 : 3];
  return entry > 1 ? std::exchange(entry, 1) : 1;
}

}  // namespace

ImageDims ImageDims::From(const Dims& dims, bool channels_first) {
  if (channels_first) return {dims[0], SubDims(dims, 2), dims[1]};
  return {dims[0], SubDims(dims, 1, static_cast<int>(dims.size()) - 1), dims.back()};
}

Dims ImageDims::InOrder(bool channels_first) const {
  return channels_first ? JoinDims({{batch, channels}, spatial})
                        : JoinDims({{batch}, spatial, {channels}});
}

bool HasChannelsFirst(const Attrs& attrs) {
  return attrs.get<std::string>("data_format").starts_with("NC");
}

WindowSettings::WindowSettings(const Attrs& attrs)
    : sizes(ListAttr(attrs, "ksize", "ksizes")),
      strides(ListAttr(attrs, "strides")),
      dilations(ListAttr(attrs, "dilations", "rates")),
      explicit_paddings(ListAttr(attrs, "explicit_paddings")),
      padding(attrs.get<std::string>("padding")),
      channels_first(HasChannelsFirst(attrs)) {}

Dims OutputSizes(const Window& window) {
  Dims sizes;
  for (const WindowAxis& axis : window) sizes.push_back(axis.output_size);
  return sizes;
}

absl::StatusOr<Window> ResolveWindow(const WindowSettings& settings, const ImageDims& input,
                                     const Dims& sizes) {
  SLUICE_ASSIGN_OR_RETURN(const Dims strides, SpatialEntries(settings, settings.strides, input));
  Dims dilations(sizes.size(), 1);
  if (!settings.dilations.entries.empty()) {
    SLUICE_ASSIGN_OR_RETURN(dilations, SpatialEntries(settings, settings.dilations, input));
  }
  Dims pads(2 * sizes.size(), 0);
  if (settings.padding == "EXPLICIT") {
    SLUICE_ASSIGN_OR_RETURN(pads,
                            SpatialEntries(settings, settings.explicit_paddings, input, 2, 0));
  } else if (!settings.explicit_paddings.entries.empty()) {
    return InvalidArgument("explicit_paddings is given, but padding is %s", settings.padding);
  }

  Window axes;
  for (size_t i = 0; i < sizes.size(); ++i) {
    axes.push_back({.input_size = input.spatial[i],
                    .window_size = sizes[i],
                    .stride = strides[i],
                    .dilation = dilations[i],
                    .padding_before = pads[2 * i]});
    SLUICE_RETURN_IF_ERROR(PlaceWindow(axes.back(), settings.padding == "SAME", pads[(2 * i) + 1]));
  }
  return axes;
}

absl::StatusOr<Window> ResolveWindow(const WindowSettings& settings, const ImageDims& input) {
  SLUICE_ASSIGN_OR_RETURN(const Dims sizes, SpatialEntries(settings, settings.sizes, input));
  return ResolveWindow(settings, input, sizes);
}

absl::StatusOr<Pooling> ResolvePooling(const WindowSettings& settings, const ImageDims& input) {
  WindowSettings spatial = settings;
  WindowAxis across = {.input_size = input.channels,
                       .window_size = TakeChannelEntry(spatial.sizes, settings.channels_first),
                       .stride = TakeChannelEntry(spatial.strides, settings.channels_first)};
  SLUICE_ASSIGN_OR_RETURN(const Window window, ResolveWindow(spatial, input));
  const Dims& pads = settings.explicit_paddings.entries;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (const Dim size = settings.sizes.entries[i / 2]; pads[i] >= size) {
      return InvalidArgument("a padding of %d leaves a window of %d with nothing to pool", pads[i],
                             size);
    }
  }
  Pooling pooling = {window, input.channels, {input.batch, OutputSizes(window), input.channels}};
  if (across.window_size == 1 && across.stride == 1) return pooling;

  if (across.window_size != across.stride ||
      (input.channels != kUnknownDim && input.channels % across.stride != 0)) {
    return InvalidArgument(
        "a pool of %d channels at a stride of %d must equal that stride, and divide the channels",
        across.window_size, across.stride);
  }
  SLUICE_RETURN_IF_ERROR(PlaceWindow(across, /*is_same=*/false, 0));
  pooling.window.push_back(across);
  pooling.channels = 1;
  pooling.output.channels = across.output_size;
  return pooling;
}

}  // namespace sluice::internal
