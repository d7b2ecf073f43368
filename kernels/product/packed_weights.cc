#include "kernels/product/packed_weights.h"

#include "core/tensor/derived.h"
#include "core/tensor/tensor_access.h"
#include "kernels/kernel_kit.h"
#include "kernels/product/multiplier.h"

namespace sluice::internal {

absl::StatusOr<PanelMatrix> PanelMatrix::Pack(const PanelLoop& loop, const Tensor& weights,
                                              bool is_transposed) {
  // Mapped weights are evicted after each block, so that the two copies are never both in memory.
  constexpr int64_t kElementsPerBlock = int64_t{1} << 20;
  const DType dtype = weights.dtype();
  const MatrixView b = {weights.data(), weights.dim(-1), is_transposed};
  int64_t rows = weights.size() / b.stride;
  int64_t columns = b.stride;
  if (is_transposed) std::swap(rows, columns);
  SLUICE_ASSIGN_OR_RETURN(
      Tensor elements,
      Tensor::Allocate(dtype, {rows, DivideRoundingUp(columns, loop.lanes) * loop.lanes}));
  PanelMatrix packed(std::move(elements), loop.width);

  const int64_t lines = DivideRoundingUp(kElementsPerBlock, b.stride * loop.width) * loop.width;
  const int64_t block_rows = is_transposed ? rows : lines;
  const int64_t block_columns = is_transposed ? lines : columns;
  for (int64_t row = 0; row < rows; row += block_rows) {
    for (int64_t first = 0; first < columns; first += block_columns) {
      for (int64_t column = first; column < std::min(first + block_columns, columns);
           column += loop.width) {
        loop.pack(Submatrix(b, dtype, row, column), std::min(block_rows, rows - row),
                  std::min(loop.width, columns - column),
                  const_cast<void*>(packed.At(row, column)));
      }
      TensorAccess::Evict(weights);
    }
  }
  return packed;
}

const void* PanelMatrix::At(int64_t row, int64_t column) const {
  const int64_t width = std::min(panel_width_, elements_.dim(1) - column);
  return Elements(elements_) + ((column * elements_.dim(0)) + (row * width));
}

std::shared_ptr<const PackedWeights> PackedWeights::Of(const KernelSetup& setup, int index,
                                                       bool is_transposed) {
  if (index >= std::ssize(setup.constant_inputs)) return nullptr;
  const Tensor& weights = setup.constant_inputs[index];
  if (weights.size() == 0 || weights.rank() < 2) return nullptr;
  return Derive<PackedWeights>(weights, is_transposed ? "transposed panels" : "panels", weights,
                               is_transposed);
}

const PanelMatrix* PackedWeights::Panels(const PanelLoop& loop) const {
  std::call_once(packed_, [&] {
    absl::StatusOr<PanelMatrix> panels = PanelMatrix::Pack(loop, weights_, is_transposed_);
    if (panels.ok()) panels_ = *std::move(panels);
  });
  return panels_ ? &*panels_ : nullptr;
}

}  // namespace sluice::internal
