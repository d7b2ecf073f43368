// Matrix products, cut into blocks that fit the caches and that threads share.
#pragma once

#include <absl/types/span.h>

#include "core/geometry/strided_walk.h"
#include "kernels/loops/loop_types.h"
#include "kernels/product/packed_weights.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// product[rows, columns] = a[rows, depth] * b[depth, columns]
struct MatrixProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  MatrixView a;
  MatrixView b;
  void* product;
};

// The product that PanelProduct describes, but of any width.
struct GatheredProduct {
  StridedWalk rows;  // Where each starts in `a`, and in the result.
  int64_t columns;
  absl::Span<const DepthRun> runs;  // In the order of b's rows.
  const void* a;
  int64_t a_step = 1;
  MatrixView b;
  void* result;
  Epilogue epilogue = {};
  const PackedWeights* packed_b = nullptr;  // If b is a constant.
};

// The order in which each sum is taken depends on the runs alone.
class Multiplier {
 public:
  // For ParallelFor, so many cost what touching an element does.
  static constexpr int64_t kProductsPerElementCost = 16;

  explicit Multiplier(DType dtype);

  void Multiply(const KernelContext& c, const GatheredProduct& product) const;
  void Multiply(const KernelContext& c, const MatrixProduct& product, const Epilogue& epilogue = {},
                const PackedWeights* packed_b = nullptr) const;

 private:
  PanelLoop loop_;
  DType dtype_;
};

// The part of a matrix from (row, column) on.
MatrixView Submatrix(MatrixView view, DType dtype, int64_t row, int64_t column);
// The epilogue of the part of a result from `column` on.
Epilogue FromColumn(Epilogue epilogue, DType dtype, int64_t column);

}  // namespace sluice::internal
