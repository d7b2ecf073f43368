// The matrix product.
#include "kernels/kernel_kit.h"
#include "kernels/linalg/batch_product.h"
#include "kernels/math/combine.h"
#include "kernels/math/registration.h"
#include "kernels/product/fusion.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class MatMulKernel final : public Kernel {
 public:
  explicit MatMulKernel(const KernelSetup& setup)
      : multiplier_(setup.attrs.get<DType>("T")),
        fusion_(setup.attrs),
        transpose_a_(setup.attrs.get<bool>("transpose_a")),
        transpose_b_(setup.attrs.get<bool>("transpose_b")),
        packed_b_(PackedWeights::Of(setup, 1, transpose_b_)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& a = c.input(0);
    const Tensor& b = c.input(1);
    if (IsNarrowFloat(b.dtype()) && packed_b_->Panels(multiplier_.loop()) == nullptr) {
      return absl::ResourceExhaustedError("there is no memory for a packed copy of its weights");
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor* const product, Fusion::AllocateResult(c));
    multiplier_.Multiply(c,
                         {.rows = product->dim(0),
                          .columns = product->dim(1),
                          .depth = a.dim(transpose_a_ ? 0 : 1),
                          .a = {a.data(), a.dim(1), transpose_a_},
                          .b = {b.data(), b.dim(1), transpose_b_},
                          .product = product->mutable_data()},
                         fusion_.EpilogueFor(c), {.packed = packed_b_.get()});
    return absl::OkStatus();
  }

 private:
  Multiplier multiplier_;
  Fusion fusion_;
  bool transpose_a_;
  bool transpose_b_;
  std::shared_ptr<const PackedWeights> packed_b_;
};

class BatchMatMulKernel final : public Kernel {
 public:
  explicit BatchMatMulKernel(const Attrs& attrs)
      : dtype_(attrs.get("Tout", attrs.get<DType>("T"))),
        multiplier_(dtype_),
        adjoint_x_(attrs.get<bool>("adj_x")),
        adjoint_y_(attrs.get<bool>("adj_y")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, Factor(c.input(0), adjoint_x_));
    SLUICE_ASSIGN_OR_RETURN(const Tensor y, Factor(c.input(1), adjoint_y_));
    return SetOutput(
        c, 0, BatchProduct(c, multiplier_, {x, adjoint_x_}, {y, adjoint_y_}, c.output_shape(0)));
  }

 private:
  absl::StatusOr<Tensor> Factor(const Tensor& input, bool is_adjoint) const {
    SLUICE_ASSIGN_OR_RETURN(Tensor factor, input.Cast(dtype_));
    return is_adjoint ? Conjugated(std::move(factor)) : factor;
  }

  DType dtype_;
  Multiplier multiplier_;
  bool adjoint_x_;
  bool adjoint_y_;
};

}  // namespace

void RegisterMatMulKernels(KernelRegistry& kernels) {
  for (const char* op : {"MatMul", "_BiasedMatMul"}) {
    kernels.Add(
        op, {},
        ViaFloat([](const KernelSetup& setup) { return std::make_unique<MatMulKernel>(setup); },
                 /*narrow_weights=*/1));
  }
  for (const char* op : {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}) {
    kernels.Add(op, {}, ViaFloat(FactoryOf<BatchMatMulKernel>()));
  }
}

}  // namespace sluice::internal
