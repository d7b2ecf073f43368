#include "kernels/linalg/batch_product.h"

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

Shape BatchOf(const Shape& stack) { return Shape(SubDims(stack.dims(), 0, stack.rank() - 2)); }

MatrixView MatrixOf(const MatrixStack& stack, int64_t matrix) {
  const int64_t stride = stack.tensor.dim(-1);
  return {Elements(stack.tensor) + (matrix * stack.tensor.dim(-2) * stride), stride,
          stack.is_transposed};
}

}  // namespace

absl::StatusOr<Tensor> BatchProduct(const KernelContext& c, const Multiplier& multiplier,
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
  const int64_t cost = Multiplier::CostOf(rows, columns, depth);

  c.ParallelFor(matrices, cost, [&](int64_t begin, int64_t end) {
    for (int64_t matrix = begin; matrix < end; ++matrix) {
      multiplier.Multiply(c,
                          MatrixProduct{.rows = rows,
                                        .columns = columns,
                                        .depth = depth,
                                        .a = MatrixOf(a, BroadcastSource(a_batch, batch, matrix)),
                                        .b = MatrixOf(b, BroadcastSource(b_batch, batch, matrix)),
                                        .product = out + (matrix * rows * columns)});
    }
  });
  return product;
}

}  // namespace sluice::internal
