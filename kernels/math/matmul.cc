// The matrix product.
#include "kernels/kernel_kit.h"
#include "kernels/linalg/batch_product.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class MatMulKernel final : public Kernel {
 public:
  explicit MatMulKernel(const Attrs& attrs)
      : multiply_(FindLoop<ProductLoop>("MatMul", attrs.get<DType>("T"))),
        transpose_a_(attrs.get<bool>("transpose_a")),
        transpose_b_(attrs.get<bool>("transpose_b")) {}

  absl::Status Compute(KernelContext& c) const override {
    return SetOutput(c, 0,
                     BatchProduct(c, multiply_, {c.input(0), transpose_a_},
                                  {c.input(1), transpose_b_}, c.output_shape(0)));
  }

 private:
  ProductLoop multiply_;
  bool transpose_a_;
  bool transpose_b_;
};

class BatchMatMulKernel final : public Kernel {
 public:
  explicit BatchMatMulKernel(const Attrs& attrs)
      : dtype_(attrs.get("Tout", attrs.get<DType>("T"))),
        multiply_(FindLoop<ProductLoop>("MatMul", dtype_)),
        adjoint_x_(attrs.get<bool>("adj_x")),
        adjoint_y_(attrs.get<bool>("adj_y")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, Factor(c.input(0), adjoint_x_));
    SLUICE_ASSIGN_OR_RETURN(const Tensor y, Factor(c.input(1), adjoint_y_));
    return SetOutput(
        c, 0, BatchProduct(c, multiply_, {x, adjoint_x_}, {y, adjoint_y_}, c.output_shape(0)));
  }

 private:
  absl::StatusOr<Tensor> Factor(const Tensor& input, bool is_adjoint) const {
    SLUICE_ASSIGN_OR_RETURN(Tensor factor, input.Cast(dtype_));
    return is_adjoint ? Conjugated(std::move(factor)) : factor;
  }

  DType dtype_;
  ProductLoop multiply_;
  bool adjoint_x_;
  bool adjoint_y_;
};

}  // namespace

void RegisterMatMulKernels(KernelRegistry& kernels) {
  kernels.Add("MatMul", {}, ViaFloat(FactoryOf<MatMulKernel>()));
  for (const char* op : {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}) {
    kernels.Add(op, {}, ViaFloat(FactoryOf<BatchMatMulKernel>()));
  }
}

}  // namespace sluice::internal
