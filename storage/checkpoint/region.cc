#include "storage/checkpoint/region.h"

#include <algorithm>
#include <vector>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "core/tensor/copy.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

Region Overlap(const Region& a, const Region& b) {
  Region common = a;
  const Shape a_shape = a.shape();
  const Shape b_shape = b.shape();
  for (int axis = 0; axis < a.whole.rank(); ++axis) {
    const Dim end = std::min(a.start[axis] + a_shape.dim(axis), b.start[axis] + b_shape.dim(axis));
    common.start[axis] = std::max(a.start[axis], b.start[axis]);
    common.size[axis] = std::max<Dim>(end - common.start[axis], 0);
  }
  return common;
}

// Where `inner` lies in a tensor that holds `outer`.
Layout LayoutWithin(const Region& outer, const Region& inner) {
  Layout layout = {.strides = RowMajorStrides(outer.shape().dims())};
  for (int axis = 0; axis < outer.whole.rank(); ++axis) {
    layout.offset += (inner.start[axis] - outer.start[axis]) * layout.strides[axis];
  }
  return layout;
}

}  // namespace

Region Region::AllOf(const Shape& whole) {
  return {.whole = whole, .start = Dims(whole.rank(), 0), .size = Dims(whole.rank(), kAll)};
}

absl::StatusOr<Region> Region::FromSlice(const Shape& whole, const proto::TensorSliceProto& slice) {
  const auto misfit = [&] { return InvalidArgument("a slice does not fit the shape %s", whole); };
  if (!whole.is_valid() || slice.extent_size() != whole.rank()) return misfit();
  Region region = AllOf(whole);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const proto::TensorSliceProto::Extent& extent = slice.extent(axis);
    if (!extent.has_length()) continue;
    if (extent.start() < 0 || extent.length() < 0 ||
        extent.length() > whole.dim(axis) - extent.start()) {
      return misfit();
    }
    region.start[axis] = extent.start();
    region.size[axis] = extent.length();
  }
  return region;
}

absl::StatusOr<std::optional<Region>> Region::Parse(absl::string_view text) {
  const std::vector<absl::string_view> words = absl::StrSplit(text, ' ', absl::SkipEmpty());
  if (words.empty()) return std::nullopt;
  bool is_read = true;
  const auto number = [&](absl::string_view digits) {
    Dim value = 0;
    is_read &= absl::SimpleAtoi(digits, &value);
    return value;
  };
  Dims dims;
  std::transform(words.begin(), words.end() - 1, std::back_inserter(dims), number);
  proto::TensorSliceProto slice;
  for (const absl::string_view range : absl::StrSplit(words.back(), ':')) {
    proto::TensorSliceProto::Extent& extent = *slice.add_extent();
    if (range == "-") continue;
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(range, ',');
    extent.set_start(number(parts.first));
    extent.set_length(number(parts.second));
  }
  if (!is_read) return InvalidArgument("%s is not a shape and a slice of it", Quoted(text));
  return FromSlice(Shape(std::move(dims)), slice);
}

proto::TensorSliceProto Region::ToSlice() const {
  proto::TensorSliceProto slice;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    proto::TensorSliceProto::Extent& extent = *slice.add_extent();
    extent.set_start(start[axis]);
    if (size[axis] != kAll) extent.set_length(size[axis]);
  }
  return slice;
}

Shape Region::shape() const {
  Dims dims = whole.dims();
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (size[axis] != kAll) dims[axis] = size[axis];
  }
  return Shape(std::move(dims));
}

int64_t OverlapSize(const Region& a, const Region& b) {
  return Overlap(a, b).shape().num_elements();
}

void CopyOverlap(const Region& from_region, const Tensor& from, const Region& to_region,
                 Tensor& to) {
  const Region common = Overlap(from_region, to_region);
  const Layout source = LayoutWithin(from_region, common);
  const Layout target = LayoutWithin(to_region, common);
  const StridedWalk walk(common.size, {source.strides, target.strides});
  CopyAlong(walk, 0, walk.size(), to.dtype(),
            ConstElementPointer(from.data(), to.dtype()) + source.offset,
            ElementPointer(to.mutable_data(), to.dtype()) + target.offset);
}

}  // namespace sluice::internal
