// Kernels that fold the elements along some axes into one.
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/math/reducer.h"
#include "kernels/math/registration.h"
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

// Integers are squared and summed as float64.
class SumOfSquares {
 public:
  explicit SumOfSquares(DType input_type)
      : dtype_(IsInteger(input_type) ? DType::kDouble : input_type),
        multiply_(FindLoop<BinaryLoop>("Mul", dtype_)),
        sum_("Add", dtype_) {}

  DType dtype() const { return dtype_; }

  absl::StatusOr<Tensor> OfInput(const KernelContext& c, const AxisSet& axes) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, c.input(0).Cast(dtype_));
    SLUICE_ASSIGN_OR_RETURN(const Tensor conjugate, Conjugated(x));
    SLUICE_ASSIGN_OR_RETURN(Tensor squares, Tensor::Allocate(dtype_, x.shape()));
    Combine(c, multiply_, x, conjugate, squares);
    return sum_.Reduce(c, std::move(squares), axes, c.output_shape(0));
  }

 private:
  DType dtype_;
  BinaryLoop multiply_;
  Reducer sum_;
};

class NormKernel final : public Kernel {
 public:
  explicit NormKernel(const Attrs& attrs)
      : squares_(attrs.get<DType>("T")), root_(FindLoop<UnaryLoop>("Sqrt", squares_.dtype())) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const AxisSet axes,
                            NormalizeAxes(ToDims(c.input(1)), c.input(0).rank()));
    SLUICE_ASSIGN_OR_RETURN(Tensor norms, squares_.OfInput(c, axes));
    void* elements = norms.mutable_data();
    root_.run(elements, elements, norms.size());
    return SetOutput(c, 0, norms.Cast(c.input(0).dtype()));
  }

 private:
  SumOfSquares squares_;
  UnaryLoop root_;
};

template <typename T>
class L2LossKernel final : public Kernel {
 public:
  explicit L2LossKernel(const Attrs& /*attrs*/) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor sum, squares_.OfInput(c, AxisSet().set()));
    return SetOutput(c, 0, Tensor::Scalar<T>(sum.scalar<T>() / 2));
  }

 private:
  SumOfSquares squares_{kDTypeOf<T>};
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
  kernels.Add("EuclideanNorm", {}, ViaFloat(FactoryOf<NormKernel>()));
  kernels.Add("L2Loss", {}, ForAllFloats<L2LossKernel>());
}

}  // namespace sluice::internal
