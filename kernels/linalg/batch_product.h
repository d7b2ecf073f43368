// Products of stacks of matrices.
#pragma once

#include "kernels/product/multiplier.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// The matrices in the last two axes of a tensor, or their transposes.
struct MatrixStack {
  const Tensor& tensor;
  bool is_transposed = false;
};

// The axes before the last two are broadcast, to give a product of `shape`.
absl::StatusOr<Tensor> BatchProduct(const KernelContext& c, const Multiplier& multiplier,
                                    const MatrixStack& a, const MatrixStack& b, const Shape& shape);

}  // namespace sluice::internal
