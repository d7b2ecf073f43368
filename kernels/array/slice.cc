// Kernels that take a block out of a tensor, or put a tensor into a larger one.
#include "core/geometry/strided_slice.h"
#include "kernels/array/copy_of_input.h"
#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/state/update_kernel.h"

namespace sluice::internal {
namespace {

absl::Status SliceInput(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = c.output_shape(0);
  if (shape == input.shape()) return SetOutput(c, 0, c.TakeInput(0));
  const Layout layout = BlockOf(input.shape().dims(), ToDims(c.input(1)));
  return SetOutput(c, 0, ReadBlock(c, shape.dims(), input, layout, shape));
}

absl::Status PadInput(KernelContext& c) {
  const Tensor& input = c.input(0);
  const Shape& shape = c.output_shape(0);
  const Integers paddings(c.input(1));
  Dims before;
  Dims after;
  for (int64_t i = 0; i < paddings.size(); ++i)
    (i % 2 == 0 ? before : after).push_back(paddings[i]);
  if (c.num_inputs() == 2) return SetOutput(c, 0, PaddedWithZeros(c, input, before, after));
  SLUICE_ASSIGN_OR_RETURN(Tensor padded, Filled(c, shape, c.input(2)));
  const Dims& block = input.shape().dims();
  CopyBlock(c, block, input, BlockOf(block), padded, BlockOf(shape.dims(), before));
  return SetOutput(c, 0, std::move(padded));
}

absl::StatusOr<StridedSlice> SliceOf(const KernelContext& c, const Shape& whole,
                                     const SliceMasks& masks) {
  return ResolveStridedSlice(whole.dims(), ToDims(c.input(1)), ToDims(c.input(2)),
                             ToDims(c.input(3)), masks);
}

Layout LayoutOf(const StridedSlice& slice, const Shape& whole) {
  Layout layout = BlockOf(whole.dims(), slice.starts);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    // A step that is never taken may be of any size.
    if (slice.counts[axis] > 1) layout.strides[axis] *= slice.steps[axis];
  }
  return layout;
}

// The gradient form has the slice as a fifth input, and puts it back among zeros.
class StridedSliceKernel final : public Kernel {
 public:
  explicit StridedSliceKernel(const Attrs& attrs) : masks_(SliceMasks::From(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const bool is_gradient = c.num_inputs() == 5;
    const Shape& whole = is_gradient ? c.output_shape(0) : c.input(0).shape();
    SLUICE_ASSIGN_OR_RETURN(const StridedSlice slice, SliceOf(c, whole, masks_));
    const Layout layout = LayoutOf(slice, whole);
    if (!is_gradient) {
      return SetOutput(c, 0, ReadBlock(c, slice.counts, c.input(0), layout, c.output_shape(0)));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Zeros(c, c.input(4).dtype(), whole));
    CopyBlock(c, slice.counts, c.input(4), BlockOf(slice.counts), result, layout);
    return SetOutput(c, 0, std::move(result));
  }

 private:
  SliceMasks masks_;
};

class SliceAssignKernel final : public UpdateKernel {
 public:
  explicit SliceAssignKernel(const Attrs& attrs)
      : UpdateKernel(1, attrs), masks_(SliceMasks::From(attrs)) {}

 private:
  absl::Status Update(const KernelContext& c,
                      absl::Span<const VariableView> variables) const override {
    const Shape& whole = variables[0].shape;
    SLUICE_ASSIGN_OR_RETURN(const StridedSlice slice, SliceOf(c, whole, masks_));
    SLUICE_ASSIGN_OR_RETURN(Tensor value, Broadcast(c, c.input(4), Shape(slice.output_dims)));
    if (value.size() == 0) return absl::OkStatus();
    if (value.data() == variables[0].data) {  // As in v[::-1] = v.
      SLUICE_ASSIGN_OR_RETURN(value, value.Clone());
    }
    const Layout layout = LayoutOf(slice, whole);
    const StridedWalk walk(slice.counts, {RowMajorStrides(slice.counts), layout.strides});
    CopyAlong(walk, 0, walk.size(), dtype(), value.data(),
              ElementPointer(variables[0].data, dtype()) + layout.offset);
    return absl::OkStatus();
  }

  SliceMasks masks_;
};

absl::Status UpdateSliceOfCopy(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const copy, CopyOfFirstInput(c));
  SLUICE_ASSIGN_OR_RETURN(const StridedSlice slice,
                          SliceOf(c, copy->shape(), SliceMasks::From(AttrsOf(c))));
  SLUICE_ASSIGN_OR_RETURN(const Tensor value, Broadcast(c, c.input(4), Shape(slice.output_dims)));
  CopyBlock(c, slice.counts, value, BlockOf(slice.counts), *copy, LayoutOf(slice, copy->shape()));
  return absl::OkStatus();
}

// XLA moves a block that would reach outside input 0 until it fits.
Layout NearestBlock(const KernelContext& c, const Tensor& start, const Dims& block) {
  const Dims& whole = c.input(0).shape().dims();
  Dims corner = ToDims(start);
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    corner[axis] = std::clamp<Dim>(corner[axis], 0, whole[axis] - block[axis]);
  }
  return BlockOf(whole, corner);
}

absl::Status ReadNearestBlock(KernelContext& c) {
  const Shape& shape = c.output_shape(0);
  const Layout layout = NearestBlock(c, c.input(1), shape.dims());
  return SetOutput(c, 0, ReadBlock(c, shape.dims(), c.input(0), layout, shape));
}

absl::Status WriteNearestBlock(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const copy, CopyOfFirstInput(c));
  const Dims& block = c.input(1).shape().dims();
  CopyBlock(c, block, c.input(1), BlockOf(block), *copy, NearestBlock(c, c.input(2), block));
  return absl::OkStatus();
}

}  // namespace

void RegisterSliceKernels(KernelRegistry& kernels) {
  kernels.Add("Slice", SliceInput);
  kernels.Add("Pad", PadInput);
  kernels.Add("PadV2", PadInput);
  kernels.Add<StridedSliceKernel>("StridedSlice");
  kernels.Add<StridedSliceKernel>("StridedSliceGrad");
  kernels.Add("TensorStridedSliceUpdate", UpdateSliceOfCopy);
  kernels.Add("XlaDynamicSlice", ReadNearestBlock);
  kernels.Add("XlaDynamicUpdateSlice", WriteNearestBlock);
  kernels.Add<SliceAssignKernel>("StridedSliceAssign");
  kernels.Add<SliceAssignKernel>("ResourceStridedSliceAssign");
}

}  // namespace sluice::internal
