// Kernels that fold the elements along some axes into one.
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/math/reducer.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

absl::StatusOr<Tensor> ReduceAsAsked(const KernelContext& c, const Reducer& reducer, Tensor x) {
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(ToDims(c.input(1)), x.rank()));
  return reducer.Reduce(c, std::move(x), axes, c.output_shape(0));
}

class ReductionKernel final : public Kernel {
 public:
  ReductionKernel(const char* binary_op, const Attrs& attrs)
      : reducer_(binary_op, attrs.get("T", DType::kBool)) {}

  absl::Status Compute(KernelContext& c) const override {
    return SetOutput(c, 0, ReduceAsAsked(c, reducer_, c.TakeInput(0)));
  }

 private:
  Reducer reducer_;
};

// Integers are summed in 64 bits, as in TensorFlow, so that their mean does not overflow.
DType SumTypeFor(DType dtype) {
  return IsInteger(dtype) && dtype != DType::kUInt64 ? DType::kInt64 : dtype;
}

class MeanKernel final : public Kernel {
 public:
  explicit MeanKernel(const Attrs& attrs)
      : sum_type_(SumTypeFor(attrs.get<DType>("T"))),
        sum_("Add", sum_type_),
        divide_(FindLoop<BinaryLoop>("Div", sum_type_)) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, c.input(0).Cast(sum_type_));
    SLUICE_ASSIGN_OR_RETURN(const Tensor sum, ReduceAsAsked(c, sum_, x));
    SLUICE_ASSIGN_OR_RETURN(
        const Tensor count,
        Tensor::Scalar(x.size() / std::max<int64_t>(sum.size(), 1)).Cast(sum_type_));
    SLUICE_ASSIGN_OR_RETURN(Tensor mean, Tensor::Allocate(sum_type_, sum.shape()));
    Combine(c, divide_, sum, count, mean);
    return SetOutput(c, 0, mean.Cast(c.input(0).dtype()));
  }

 private:
  DType sum_type_;
  Reducer sum_;
  BinaryLoop divide_;
};

}  // namespace

void RegisterReductionKernels(KernelRegistry& kernels) {
  for (const auto& [op, binary_op] : {std::pair{"Sum", "Add"},
                                      {"Prod", "Mul"},
                                      {"Max", "Maximum"},
                                      {"Min", "Minimum"},
                                      {"All", "LogicalAnd"},
                                      {"Any", "LogicalOr"}}) {
    kernels.Add(op, {}, ViaFloat(FactoryOf<ReductionKernel>(binary_op)));
  }
  kernels.Add("Mean", {}, ViaFloat(FactoryOf<MeanKernel>()));
}

}  // namespace sluice::internal
