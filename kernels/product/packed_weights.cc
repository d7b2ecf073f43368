#include "kernels/product/packed_weights.h"

#include <map>
#include <tuple>

#include "kernels/kernel_kit.h"
#include "kernels/product/multiplier.h"

namespace sluice::internal {

absl::StatusOr<PanelMatrix> PanelMatrix::Pack(const PanelLoop& loop, DType dtype,
                                              const MatrixView& b, int64_t rows, int64_t columns) {
  SLUICE_ASSIGN_OR_RETURN(
      Tensor elements,
      Tensor::Allocate(dtype, {rows, DivideRoundingUp(columns, loop.lanes) * loop.lanes}));
  for (int64_t column = 0; column < columns; column += loop.width) {
    loop.pack(Submatrix(b, dtype, 0, column), rows, std::min(loop.width, columns - column),
              MutableElements(elements) + (column * rows));
  }
  return PanelMatrix(std::move(elements), loop.width);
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

  // An entry that is alive holds its weights, so their address cannot come to mean others.
  using Key = std::tuple<const void*, DType, int64_t, Dim, bool>;
  struct Shared {
    std::mutex mutex;
    std::map<Key, std::weak_ptr<const PackedWeights>> entries;
  };
  static Shared& shared = *new Shared;
  const std::scoped_lock lock(shared.mutex);
  std::erase_if(shared.entries, [](const auto& entry) { return entry.second.expired(); });
  auto& entry = shared.entries[{weights.data(), weights.dtype(), weights.size(), weights.dim(-1),
                                is_transposed}];
  std::shared_ptr<const PackedWeights> packed = entry.lock();
  if (packed == nullptr) entry = packed = std::make_shared<PackedWeights>(weights, is_transposed);
  return packed;
}

const PanelMatrix* PackedWeights::Panels(const PanelLoop& loop) const {
  std::call_once(packed_, [&] {
    const int64_t stride = weights_.dim(-1);
    int64_t rows = weights_.size() / stride;
    int64_t columns = stride;
    if (is_transposed_) std::swap(rows, columns);
    absl::StatusOr<PanelMatrix> panels = PanelMatrix::Pack(
        loop, weights_.dtype(), {weights_.data(), stride, is_transposed_}, rows, columns);
    if (panels.ok()) panels_ = *std::move(panels);
  });
  return panels_ ? &*panels_ : nullptr;
}

}  // namespace sluice::internal
