// Axes and sizes as ops receive them.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "sluice/shape.h"

namespace sluice::internal {

using AxisSet = std::bitset<kMaxRank>;

// Checks that `axis` is in [-rank, rank), and counts it from the front.
absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank);
// The same for several. An axis may be repeated.
absl::StatusOr<AxisSet> NormalizeAxes(absl::Span<const int64_t> axes, int rank);

// The axis that holds the channels in a data_format such as "NHWC" or "NCHW"; -1 is the last.
inline int ChannelAxis(absl::string_view data_format) { return data_format == "NCHW" ? 1 : -1; }

// Arithmetic on sizes. Unknown stays unknown, and an overflow gives a size too large for any
// tensor.
Dim AddDims(Dim a, Dim b);
Dim MultiplyDims(Dim a, Dim b);
Dim ElementCount(const PartialShape& shape);

// The sizes along the axes [first, last).
inline Dims SubDims(const Dims& dims, int first, int last = kMaxRank) {
  return {dims.begin() + first, dims.begin() + std::min<int64_t>(last, std::ssize(dims))};
}
Dims JoinDims(std::initializer_list<Dims> parts);

}  // namespace sluice::internal
