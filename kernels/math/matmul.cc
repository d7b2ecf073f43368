// The matrix product, in tiles that threads share.
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// Each tile packs its own operands, which at this size costs a few percent.
constexpr int64_t kTileSide = 256;
constexpr int64_t kProductsPerElementCost = 8;

// The part of a matrix from (row, column) on.
MatrixView From(MatrixView view, DType dtype, int64_t row, int64_t column) {
  if (view.is_transposed) std::swap(row, column);
  view.data = ConstElementPointer(view.data, dtype) + ((row * view.stride) + column);
  return view;
}

class MatMulKernel final : public Kernel {
 public:
  explicit MatMulKernel(const Attrs& attrs)
      : multiply_(FindLoop<ProductLoop>("MatMul", attrs.get<DType>("T"))),
        transpose_a_(attrs.get<bool>("transpose_a")),
        transpose_b_(attrs.get<bool>("transpose_b")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& a = c.input(0);
    const Tensor& b = c.input(1);
    if (a.size() == 0 || b.size() == 0) {
      return SetOutput(c, 0, Tensor::Zeros(a.dtype(), c.output_shape(0)));
    }
    SLUICE_ASSIGN_OR_RETURN(Tensor* const product, c.AllocateOutput(0));
    const ElementPointer out = MutableElements(*product);
    const int64_t rows = product->dim(0);
    const int64_t columns = product->dim(1);
    const int64_t depth = a.dim(transpose_a_ ? 0 : 1);
    const int64_t tiles_across = DivideRoundingUp(columns, kTileSide);
    const int64_t tile_cost = std::max(std::min(rows, kTileSide) / kProductsPerElementCost, 1L) *
                              std::min(columns, kTileSide) * depth;

    const auto multiply_tiles = [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        const int64_t row = tile / tiles_across * kTileSide;
        const int64_t column = tile % tiles_across * kTileSide;
        multiply_.run({.rows = std::min(kTileSide, rows - row),
                       .columns = std::min(kTileSide, columns - column),
                       .depth = depth,
                       .a = From({a.data(), a.dim(1), transpose_a_}, a.dtype(), row, 0),
                       .b = From({b.data(), b.dim(1), transpose_b_}, b.dtype(), 0, column),
                       .product = out + ((row * columns) + column),
                       .product_stride = columns});
      }
    };
    c.ParallelFor(DivideRoundingUp(rows, kTileSide) * tiles_across, tile_cost, multiply_tiles);
    return absl::OkStatus();
  }

 private:
  ProductLoop multiply_;
  bool transpose_a_;
  bool transpose_b_;
};

}  // namespace

void RegisterMatMulKernels(KernelRegistry& kernels) {
  kernels.Add("MatMul", {}, ViaFloat(FactoryOf<MatMulKernel>()));
}

}  // namespace sluice::internal
