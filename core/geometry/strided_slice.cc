#include "core/geometry/strided_slice.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "sluice/status.h"

namespace sluice::internal {
namespace {

bool Has(uint64_t mask, size_t entry) { return ((mask >> entry) & 1) != 0; }

void AddAxis(StridedSlice& slice, Dim start, Dim step, Dim count) {
  slice.starts.push_back(start);
  slice.steps.push_back(count > 1 ? step
                                  : 1);  // A huge step that is never taken must not overflow.
  slice.counts.push_back(count);
}

// Python's `begin:end:step` along an axis of `size`.
void AddRange(StridedSlice& slice, Dim size, std::optional<Dim> begin, std::optional<Dim> end,
              Dim step) {
  Dim start = 0;
  Dim count = kUnknownDim;
  if (size != kUnknownDim) {
    const Dim low = step > 0 ? 0 : -1;
    const Dim high = step > 0 ? size : size - 1;
    const auto clamp = [&](Dim i) { return std::clamp(i < 0 ? i + size : i, low, high); };
    const Dim first = step > 0 ? low : high;
    const Dim last = step > 0 ? high : low;
    start = begin ? clamp(*begin) : first;
    const Dim span = (end ? clamp(*end) : last) - start;
    const bool is_empty = span == 0 || (span < 0) != (step < 0);
    count = is_empty ? 0 : (span / step) + (span % step != 0 ? 1 : 0);
  }
  AddAxis(slice, start, step, count);
  slice.output_dims.push_back(count);
}

absl::Status AddIndex(StridedSlice& slice, Dim size, Dim index, Dim step) {
  if (step < 0) return InvalidArgument("a single index needs a positive stride, not %d", step);
  if (size != kUnknownDim && (index < -size || index >= size)) {
    return InvalidArgument("index %d is out of range for axis %d, of size %d", index,
                           slice.starts.size(), size);
  }
  AddAxis(slice, index < 0 && size != kUnknownDim ? index + size : index, 1, 1);
  return absl::OkStatus();
}

}  // namespace

SliceMasks SliceMasks::From(const Attrs& attrs) {
  const auto mask = [&](const char* name) {
    return static_cast<uint64_t>(attrs.get<int64_t>(name));
  };
  return {.begin = mask("begin_mask"),
          .end = mask("end_mask"),
          .ellipsis = mask("ellipsis_mask"),
          .new_axis = mask("new_axis_mask"),
          .shrink_axis = mask("shrink_axis_mask")};
}

absl::StatusOr<StridedSlice> ResolveStridedSlice(const Dims& input, const Dims& begin,
                                                 const Dims& end, const Dims& strides,
                                                 const SliceMasks& masks) {
  const size_t entries = begin.size();
  if (entries >= kMaxRank) return InvalidArgument("a slice of %d entries is too long", entries);
  if (std::popcount(masks.ellipsis) > 1) return InvalidArgument("a slice can have one ellipsis");
  const uint64_t consuming = ((uint64_t{1} << entries) - 1) & ~masks.ellipsis & ~masks.new_axis;
  const auto skipped_axes = std::ssize(input) - std::popcount(consuming);
  if (skipped_axes < 0) {
    return InvalidArgument("the slice indexes %d axes, but the input has shape %s",
                           std::popcount(consuming), PartialShape(input));
  }

  StridedSlice slice;
  const auto next_size = [&] { return input[slice.starts.size()]; };
  for (size_t i = 0; i < entries; ++i) {
    if (Has(masks.ellipsis, i)) {
      for (int64_t n = 0; n < skipped_axes; ++n) AddRange(slice, next_size(), {}, {}, 1);
    } else if (Has(masks.new_axis, i)) {
      slice.output_dims.push_back(1);
    } else if (strides[i] == 0) {
      return InvalidArgument("strides[%d] is 0", i);
    } else if (Has(masks.shrink_axis, i)) {
      SLUICE_RETURN_IF_ERROR(AddIndex(slice, next_size(), begin[i], strides[i]));
    } else {
      AddRange(slice, next_size(), Has(masks.begin, i) ? std::nullopt : std::optional(begin[i]),
               Has(masks.end, i) ? std::nullopt : std::optional(end[i]), strides[i]);
    }
  }
  while (slice.starts.size() < input.size()) AddRange(slice, next_size(), {}, {}, 1);
  return slice;
}

}  // namespace sluice::internal
