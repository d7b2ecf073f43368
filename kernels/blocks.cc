#include "kernels/blocks.h"

#include <numeric>

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {

Layout BlockOf(const Dims& array, const Dims& corner) {
  Dims strides = RowMajorStrides(array);
  const int64_t offset =
      std::inner_product(corner.begin(), corner.end(), strides.begin(), int64_t{0});
  return {.strides = std::move(strides), .offset = offset};
}

void CopyBlock(const KernelContext& c, const Dims& block, const Tensor& from,
               const Layout& from_layout, Tensor& to, const Layout& to_layout) {
  const StridedWalk walk(block, {from_layout.strides, to_layout.strides});
  if (walk.size() == 0) return;
  const void* source = Elements(from) + from_layout.offset;
  void* target = MutableElements(to) + to_layout.offset;
  c.ParallelFor(walk.size(), 1, [&](int64_t begin, int64_t end) {
    CopyAlong(walk, begin, end, from.dtype(), source, target);
  });
}

absl::StatusOr<Tensor> ReadBlock(const KernelContext& c, const Dims& block, const Tensor& from,
                                 const Layout& layout, const Shape& shape) {
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(from.dtype(), shape));
  if (result.size() > 0) CopyBlock(c, block, from, layout, result, BlockOf(block));
  return result;
}

absl::StatusOr<Tensor> Filled(const KernelContext& c, const Shape& shape, const Tensor& value) {
  return ReadBlock(c, {shape.num_elements()}, value, {.strides = {0}}, shape);
}

absl::StatusOr<Tensor> Broadcast(const KernelContext& c, const Tensor& x, const Shape& shape) {
  if (x.size() == shape.num_elements()) return x.Reshaped(shape);
  return ReadBlock(c, shape.dims(), x, {BroadcastStrides(x.shape(), shape.rank())}, shape);
}

absl::StatusOr<Tensor> PaddedWithZeros(const KernelContext& c, const Tensor& x, const Dims& before,
                                       const Dims& after) {
  Dims dims = x.shape().dims();
  for (int axis = 0; axis < x.rank(); ++axis) dims[axis] += before[axis] + after[axis];
  if (dims == x.shape().dims()) return x;
  if (x.size() == 0) return Tensor::Zeros(x.dtype(), Shape(dims));
  SLUICE_ASSIGN_OR_RETURN(Tensor padded, Tensor::Allocate(x.dtype(), Shape(dims)));
  const Layout inside = BlockOf(dims, before);
  const StridedWalk walk(x.shape().dims(), {RowMajorStrides(x.shape().dims()), inside.strides});
  const CopyLoop copy = CopyLoopFor(x.dtype());
  const ConstElementPointer from = Elements(x);
  const ElementPointer to = MutableElements(padded);
  const int64_t step = walk.steps()[1];
  // Each element is written once: a piece also zeros all from the end of the piece before it.
  c.ParallelFor(walk.size(), 1, [&](int64_t begin, int64_t end) {
    int64_t written = 0;
    const auto zero_up_to = [&](int64_t limit) {
      ZeroElements(x.dtype(), to + written, limit - written);
    };
    if (begin > 0) {
      walk.ForEachRun(begin - 1, begin, [&](const StridedWalk::Offsets& at, int64_t /*length*/) {
        written = inside.offset + at[1] + 1;
      });
    }
    walk.ForEachRun(begin, end, [&](const StridedWalk::Offsets& at, int64_t length) {
      const int64_t first = inside.offset + at[1];
      const int64_t last = first + ((length - 1) * step);
      zero_up_to(step == 1 ? first : last);
      copy(from + at[0], 1, to + first, step, length);
      written = last + 1;
    });
    if (end == walk.size()) zero_up_to(padded.size());
  });
  return padded;
}

absl::StatusOr<Tensor> Transposed(const KernelContext& c, const Tensor& x,
                                  const Dims& permutation) {
  const Dims strides = RowMajorStrides(x.shape().dims());
  Dims dims;
  Layout layout;
  for (const Dim signed_axis : permutation) {
    const auto axis = static_cast<int>((signed_axis + x.rank()) % x.rank());
    dims.push_back(x.dim(axis));
    layout.strides.push_back(strides[axis]);
  }
  return ReadBlock(c, dims, x, layout, Shape(dims));
}

}  // namespace sluice::internal
