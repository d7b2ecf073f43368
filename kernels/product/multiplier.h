// Matrix products, cut into blocks that fit the caches and that threads share.
#pragma once

#include <absl/types/span.h>

#include "core/geometry/strided_walk.h"
#include "kernels/loops/loop_types.h"
#include "kernels/product/packed_weights.h"
#include "sluice/kernel.h"

namespace sluice::internal {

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
  static bool Supports(DType dtype);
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
