// Matrix products, cut into blocks that fit the caches and that threads share.
#pragma once

#include <absl/types/span.h>

#include "core/geometry/strided_walk.h"
#include "kernels/loops/loop_types.h"
#include "kernels/product/packed_weights.h"
#include "sluice/kernel.h"
#include "storage/blocks/format.h"

namespace sluice::internal {

struct BlockDecoder {
  BlockFormat format;
  CodecLoop loop;
};

// product[rows, columns] = a[rows, depth] * b[depth, columns]
struct MatrixProduct {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  MatrixView a;
  MatrixView b;
  void* product;
  int64_t product_stride = columns;
};

// What is special about the `b` of a product.
struct Weights {
  const PackedWeights* packed = nullptr;  // If it is a constant.
  // If set, b is transposed, each of its stored rows is blocks of floats, and its stride is in
  // bytes.
  const BlockDecoder* decoder = nullptr;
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
  Weights weights = {};
};

// The order in which each sum is taken depends on the runs alone.
class Multiplier {
 public:
  // For ParallelFor, so many cost what touching an element does.
  static constexpr int64_t kProductsPerElementCost = 16;

  static int64_t CostOf(int64_t rows, int64_t columns, int64_t depth) {
    return rows * columns * (1 + (depth / kProductsPerElementCost));
  }

  explicit Multiplier(DType dtype);

  void Multiply(const KernelContext& c, const GatheredProduct& product) const;
  void Multiply(const KernelContext& c, const MatrixProduct& product, const Epilogue& epilogue = {},
                const Weights& weights = {}) const;
  // On this thread alone, for a caller that shares out larger parts.
  void MultiplyAlone(const MatrixProduct& product, const Epilogue& epilogue = {},
                     const Weights& weights = {}) const;

  const PanelLoop& loop() const { return loop_; }

 private:
  PanelLoop loop_;
  DType dtype_;
};

// The part of a matrix from (row, column) on.
MatrixView Submatrix(MatrixView view, DType dtype, int64_t row, int64_t column);
// The epilogue of the part of a result from `column` on.
inline Epilogue FromColumn(const Epilogue& epilogue, DType dtype, int64_t column) {
  const int64_t bytes = column * static_cast<int64_t>(DTypeSize(dtype));
  const auto from_column = [bytes](const void* operand) -> const void* {
    return operand == nullptr ? nullptr : static_cast<const std::byte*>(operand) + bytes;
  };
  return {.scale = from_column(epilogue.scale),
          .bias = from_column(epilogue.bias),
          .addend = from_column(epilogue.addend),
          .clamps = epilogue.clamps,
          .lowest = epilogue.lowest,
          .highest = epilogue.highest};
}

}  // namespace sluice::internal
