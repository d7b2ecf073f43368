// Kernels that join tensors along an axis, or take one apart. Each tensor is viewed as a matrix
// with a row for each position before that axis, so the parts are blocks of columns.
#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

absl::Status Join(KernelContext& c, int first_part, int num_parts, int64_t signed_axis) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const whole, c.AllocateOutput(0));
  if (whole->size() == 0) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(signed_axis, whole->rank()));
  const int64_t rows = whole->shape().num_elements(0, axis);
  Layout place = BlockOf({rows, whole->size() / rows});
  for (int i = first_part; i < first_part + num_parts; ++i) {
    const Dims block = {rows, c.input(i).size() / rows};
    CopyBlock(c, block, c.input(i), BlockOf(block), *whole, place);
    place.offset += block[1];
  }
  return absl::OkStatus();
}

absl::Status TakeApart(KernelContext& c, const Tensor& whole, int64_t signed_axis) {
  SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(signed_axis, whole.rank()));
  const int64_t rows = whole.size() == 0 ? 1 : whole.shape().num_elements(0, axis);
  Layout place = BlockOf({rows, whole.size() / rows});
  for (int i = 0; i < c.num_outputs(); ++i) {
    const Dims block = {rows, c.output_shape(i).num_elements() / rows};
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, ReadBlock(c, block, whole, place, c.output_shape(i))));
    place.offset += block[1];
  }
  return absl::OkStatus();
}

absl::Status JoinAfterAxis(KernelContext& c) {
  return Join(c, 1, c.num_inputs() - 1, ToInteger(c.input(0)));
}

absl::Status JoinBeforeAxis(KernelContext& c) {
  return Join(c, 0, c.num_inputs() - 1, ToInteger(c.input(c.num_inputs() - 1)));
}

absl::Status SplitInput(KernelContext& c) {
  return TakeApart(c, c.input(1), ToInteger(c.input(0)));
}

absl::Status SplitUnevenly(KernelContext& c) {
  return TakeApart(c, c.input(0), ToInteger(c.input(2)));
}

absl::Status TellOffsets(KernelContext& c) {
  Dims offset(c.input(1).size(), 0);
  SLUICE_ASSIGN_OR_RETURN(const int axis,
                          NormalizeAxis(ToInteger(c.input(0)), static_cast<int>(offset.size())));
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, IntegerVector(OutputType(c, i), offset)));
    offset[axis] = AddDims(offset[axis], Integers(c.input(1 + i))[axis]);
  }
  return absl::OkStatus();
}

class PackKernel final : public Kernel {
 public:
  explicit PackKernel(const Attrs& attrs) : axis_(attrs.get<int64_t>("axis")) {}

  absl::Status Compute(KernelContext& c) const override {
    return Join(c, 0, c.num_inputs(), axis_);
  }

 private:
  int64_t axis_;
};

class UnpackKernel final : public Kernel {
 public:
  explicit UnpackKernel(const Attrs& attrs) : axis_(attrs.get<int64_t>("axis")) {}

  absl::Status Compute(KernelContext& c) const override { return TakeApart(c, c.input(0), axis_); }

 private:
  int64_t axis_;
};

}  // namespace

void RegisterConcatKernels(KernelRegistry& kernels) {
  kernels.Add("Concat", JoinAfterAxis);
  kernels.Add("ConcatV2", JoinBeforeAxis);
  kernels.Add("ParallelConcat", [](KernelContext& c) { return Join(c, 0, c.num_inputs(), 0); });
  kernels.Add("ConcatOffset", TellOffsets);
  kernels.Add("Split", SplitInput);
  kernels.Add("SplitV", SplitUnevenly);
  kernels.Add<PackKernel>("Pack");
  kernels.Add<UnpackKernel>("Unpack");
}

}  // namespace sluice::internal
