#include "kernels/linalg/batch_product.h"

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Each tile packs its own operands, which at this size costs a few percent.
constexpr int64_t kTileSide = 256;
constexpr int64_t kProductsPerElementCost = 8;

Shape BatchOf(const Shape& stack) { return Shape(SubDims(stack.dims(), 0, stack.rank() - 2)); }

// The part of one matrix of a stack from (row, column) on.
MatrixView PartOf(const MatrixStack& stack, int64_t matrix, int64_t row, int64_t column) {
  if (stack.is_transposed) std::swap(row, column);
  const int64_t stride = stack.tensor.dim(-1);
  const int64_t offset = (((matrix * stack.tensor.dim(-2)) + row) * stride) + column;
  return {Elements(stack.tensor) + offset, stride, stack.is_transposed};
}

}  // namespace

absl::StatusOr<Tensor> BatchProduct(const KernelContext& c, ProductLoop multiply,
                                    const MatrixStack& a, const MatrixStack& b,
                                    const Shape& shape) {
  if (a.tensor.size() == 0 || b.tensor.size() == 0) return Tensor::Zeros(a.tensor.dtype(), shape);
  SLUICE_ASSIGN_OR_RETURN(Tensor product, Tensor::Allocate(a.tensor.dtype(), shape));
  const ElementPointer out = MutableElements(product);
  const Shape batch = BatchOf(shape);
  const Shape a_batch = BatchOf(a.tensor.shape());
  const Shape b_batch = BatchOf(b.tensor.shape());

  // Matrices that all meet the same b are one tall matrix, which packs b less often.
  const bool is_tall = b_batch.num_elements() == 1 && !a.is_transposed;
  const int64_t matrices = is_tall ? 1 : batch.num_elements();
  const int64_t columns = shape.dim(-1);
  const int64_t rows = shape.num_elements() / columns / matrices;
  const int64_t depth = a.tensor.dim(a.is_transposed ? -2 : -1);
  const int64_t tiles_across = DivideRoundingUp(columns, kTileSide);
  const int64_t tiles = DivideRoundingUp(rows, kTileSide) * tiles_across;
  const int64_t tile_cost = std::max(std::min(rows, kTileSide) / kProductsPerElementCost, 1L) *
                            std::min(columns, kTileSide) * depth;

  c.ParallelFor(matrices * tiles, tile_cost, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t matrix = item / tiles;
      const int64_t row = item % tiles / tiles_across * kTileSide;
      const int64_t column = item % tiles_across * kTileSide;
      multiply.run({.rows = std::min(kTileSide, rows - row),
                    .columns = std::min(kTileSide, columns - column),
                    .depth = depth,
                    .a = PartOf(a, BroadcastSource(a_batch, batch, matrix), row, 0),
                    .b = PartOf(b, BroadcastSource(b_batch, batch, matrix), 0, column),
                    .product = out + ((((matrix * rows) + row) * columns) + column),
                    .product_stride = columns});
    }
  });
  return product;
}

}  // namespace sluice::internal
