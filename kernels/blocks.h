// Moving blocks of elements of any dtype, on the node's device.
#pragma once

#include <cstdint>

#include "core/geometry/strided_walk.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {

// An accelerator that is one of these runs the kernels that touch elements only through the
// functions below. They leave their results where the node's device holds that dtype.
class BlockMover {
 public:
  virtual ~BlockMover() = default;

  // `from` may be in the host's memory. An error is thrown as a StatusException.
  virtual void CopyBlock(const Dims& block, const Tensor& from, const Layout& from_layout,
                         Tensor& to, const Layout& to_layout) = 0;
};

// The layout of the block of a row-major array that starts at `corner`, or of all of it.
Layout BlockOf(const Dims& array, const Dims& corner = {});

void CopyBlock(const KernelContext& c, const Dims& block, const Tensor& from,
               const Layout& from_layout, Tensor& to, const Layout& to_layout);

// A new tensor of `shape`, which has as many elements as `block`.
absl::StatusOr<Tensor> ReadBlock(const KernelContext& c, const Dims& block, const Tensor& from,
                                 const Layout& layout, const Shape& shape);

// Every element is the first of `value`.
absl::StatusOr<Tensor> Filled(const KernelContext& c, const Shape& shape, const Tensor& value);
absl::StatusOr<Tensor> Zeros(const KernelContext& c, DType dtype, const Shape& shape);
absl::StatusOr<Tensor> Broadcast(const KernelContext& c, const Tensor& x, const Shape& shape);
// `x` with that many zeros at the two ends of each axis.
absl::StatusOr<Tensor> PaddedWithZeros(const KernelContext& c, const Tensor& x, const Dims& before,
                                       const Dims& after);
// Axis i of the result is axis permutation[i] of `x`, which may count from the end.
absl::StatusOr<Tensor> Transposed(const KernelContext& c, const Tensor& x, const Dims& permutation);

// Copies rows of any dtype, one at a time.
class RowCopier {
 public:
  RowCopier(DType dtype, const Dims& row)
      : copy_(CopyLoopFor(dtype)), size_(Shape(row).num_elements()) {}

  void operator()(const Tensor& from, int64_t from_row, Tensor& to, int64_t to_row) const {
    copy_(Elements(from) + (from_row * size_), 1, MutableElements(to) + (to_row * size_), 1, size_);
  }

 private:
  CopyLoop copy_;
  int64_t size_;
};

}  // namespace sluice::internal
