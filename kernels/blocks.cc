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
