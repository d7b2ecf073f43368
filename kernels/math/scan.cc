// Running sums and products.
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class ScanKernel final : public Kernel {
 public:
  ScanKernel(const char* binary_op, const Attrs& attrs)
      : combine_(FindLoop<BinaryLoop>(binary_op, attrs.get<DType>("T"))),
        fold_(FindLoop<FoldLoop>(binary_op, attrs.get<DType>("T"))),
        is_exclusive_(attrs.get<bool>("exclusive")),
        is_reversed_(attrs.get<bool>("reverse")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(ToInteger(c.input(1)), x.rank()));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    if (x.size() == 0) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(Tensor neutral, Tensor::Allocate(x.dtype(), {}));
    fold_.run(nullptr, 0, neutral.mutable_data());

    const Shape::Split split = x.shape().SplitAround(axis);
    const int64_t step = is_reversed_ ? -split.inner : split.inner;
    const int64_t lag = is_exclusive_ ? step : 0;
    const CopyLoop copy = CopyLoopFor(x.dtype());
    const ConstElementPointer from = Elements(x);
    const ElementPointer to = MutableElements(*output);
    c.ParallelFor(split.outer, split.middle * (split.inner + 4), [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        int64_t at = ((line * split.middle) + (is_reversed_ ? split.middle - 1 : 0)) * split.inner;
        copy(is_exclusive_ ? neutral.data() : from + at, is_exclusive_ ? 0 : 1, to + at, 1,
             split.inner);
        for (int64_t i = 1; i < split.middle; ++i, at += step) {
          combine_.run(to + at, 1, from + (at + step - lag), 1, to + (at + step), split.inner);
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  BinaryLoop combine_;
  FoldLoop fold_;
  bool is_exclusive_;
  bool is_reversed_;
};

}  // namespace

void RegisterScanKernels(KernelRegistry& kernels) {
  kernels.Add("Cumsum", {}, ViaFloat(FactoryOf<ScanKernel>("Add")));
  kernels.Add("Cumprod", {}, ViaFloat(FactoryOf<ScanKernel>("Mul")));
  kernels.Add("CumulativeLogsumexp", {}, ViaFloat(FactoryOf<ScanKernel>("LogAddExp")));
}

}  // namespace sluice::internal
