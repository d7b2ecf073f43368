#include "core/geometry/strided_walk.h"

#include <algorithm>

namespace sluice::internal {
namespace {

void Advance(StridedWalk::Offsets& offsets, const StridedWalk::Offsets& strides, int64_t times) {
  for (size_t i = 0; i < offsets.size(); ++i) offsets[i] += strides[i] * times;
}

}  // namespace

Dims RowMajorStrides(const Dims& dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * dims[axis - 1];
  }
  return strides;
}

void MergeAxes(Dims& block, absl::Span<Dims> strides, size_t num_fixed) {
  size_t kept = num_fixed;
  for (size_t axis = num_fixed; axis < block.size(); ++axis) {
    if (block[axis] == 1) continue;
    const bool joins = kept > num_fixed && std::ranges::all_of(strides, [&](const Dims& of_array) {
                         return of_array[kept - 1] == of_array[axis] * block[axis];
                       });
    const Dim size = joins ? block[--kept] * block[axis] : block[axis];
    block[kept] = size;
    for (Dims& of_array : strides) of_array[kept] = of_array[axis];
    ++kept;
  }
  block.resize(kept);
  for (Dims& of_array : strides) of_array.resize(kept);
}

StridedWalk::StridedWalk(const Dims& dims, std::initializer_list<Dims> strides) {
  if (std::ranges::count(dims, 0) > 0) size_ = 0;
  for (size_t index = 0; index < dims.size() && size_ > 0; ++index) {
    if (dims[index] == 1) continue;
    size_ *= dims[index];
    Axis axis = {.size = dims[index], .strides = {}};
    std::ranges::transform(strides, axis.strides.begin(),
                           [&](const Dims& of_array) { return of_array[index]; });
    Offsets extent = {};
    Advance(extent, axis.strides, axis.size);
    if (!axes_.empty() && axes_.back().strides == extent) {
      axes_.back() = {.size = axes_.back().size * axis.size, .strides = axis.strides};
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({.size = size_, .strides = {1, 1, 1, 1}});
}

void StridedWalk::ForEachRun(int64_t begin, int64_t end,
                             absl::FunctionRef<void(const Offsets&, int64_t)> visit) const {
  if (begin >= end) return;
  const int last = static_cast<int>(axes_.size()) - 1;
  Dims position(axes_.size());
  Offsets offsets = {};
  for (int64_t axis = last, rest = begin; rest > 0; --axis) {
    position[axis] = rest % axes_[axis].size;
    rest /= axes_[axis].size;
    Advance(offsets, axes_[axis].strides, position[axis]);
  }

  int64_t length = axes_[last].size - position[last];
  for (; end - begin > length; length = axes_[last].size) {
    visit(offsets, length);
    begin += length;
    // Rewind the axes that have ended, like an odometer, and move the next one on.
    int axis = last;
    do {
      Advance(offsets, axes_[axis].strides, -position[axis]);
      position[axis--] = 0;
    } while (position[axis] + 1 == axes_[axis].size);
    ++position[axis];
    Advance(offsets, axes_[axis].strides, 1);
  }
  visit(offsets, end - begin);
}

}  // namespace sluice::internal
