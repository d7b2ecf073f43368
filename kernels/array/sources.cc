// Kernels that bring tensors into a graph.
#include "core/tensor/tensor_access.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

class ConstKernel final : public Kernel {
 public:
  explicit ConstKernel(const Attrs& attrs) : value_(attrs.get<Tensor>("value")) {}

  // A view spares runs on different threads from sharing a reference count.
  absl::Status Compute(KernelContext& c) const override {
    c.SetOutput(0, TensorAccess::View(value_));
    return absl::OkStatus();
  }

 private:
  Tensor value_;
};

// A placeholder that is fed gets no kernel.
absl::StatusOr<std::unique_ptr<Kernel>> RefusePlaceholder(const KernelSetup& setup) {
  return InvalidArgument("the run needs it, but it is not fed. Feed it a %s%s tensor.",
                         setup.attrs.get<DType>("dtype"), setup.attrs.get<PartialShape>("shape"));
}

absl::Status FillWithValue(KernelContext& c) {
  return SetOutput(c, 0, Filled(c, c.output_shape(0), c.input(1)));
}

absl::Status FillWithZeros(KernelContext& c) {
  return SetOutput(c, 0, Tensor::Zeros(c.input(0).dtype(), c.input(0).shape()));
}

absl::Status FillWithOnes(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor one, Tensor::Scalar(1).Cast(c.input(0).dtype()));
  return SetOutput(c, 0, Filled(c, c.input(0).shape(), one));
}

absl::Status FillWithRange(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const range, c.AllocateOutput(0));
  return WithElementType(range->dtype(), kNumericTypes, [&]<typename T>() {
    // Unsigned, since the product may overflow where the sum does not.
    using Number = std::conditional_t<std::is_integral_v<T>, uint64_t, Wide<T>>;
    const auto start = static_cast<Number>(+*Elements<T>(c.input(0)));
    const auto delta = static_cast<Number>(+*Elements<T>(c.input(2)));
    T* const values = MutableElements<T>(*range);
    for (int64_t i = 0; i < range->size(); ++i) {
      values[i] = static_cast<T>(start + (static_cast<Number>(i) * delta));
    }
    return absl::OkStatus();
  });
}

}  // namespace

void RegisterSourceKernels(KernelRegistry& kernels) {
  kernels.Add<ConstKernel>("Const");
  kernels.Add("Placeholder", {}, RefusePlaceholder);
  kernels.Add("Fill", FillWithValue);
  kernels.Add("ZerosLike", FillWithZeros);
  kernels.Add("OnesLike", FillWithOnes);
  kernels.Add("Range", FillWithRange);
}

}  // namespace sluice::internal
