// Constant weights, laid out once in the order in which a product reads them.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/tensor/element_types.h"
#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// A matrix as a row of panels, each of which is as PanelLoop::pack leaves it. Narrow floats stay
// narrow, and are for the loop of float32.
class PanelMatrix {
 public:
  // As a matrix, `weights` has its last axis for columns, or for rows if it is transposed.
  static absl::StatusOr<PanelMatrix> Pack(const PanelLoop& loop, const Tensor& weights,
                                          bool is_transposed = false);

  // `column` is the first of a panel.
  const void* At(int64_t row, int64_t column) const;
  int64_t panel_step() const { return panel_width_ * elements_.dim(0); }
  // Null unless its elements are narrow floats.
  const CodecLoop* narrow_codec() const { return narrow_codec_ ? &*narrow_codec_ : nullptr; }

 private:
  PanelMatrix(Tensor elements, int64_t panel_width);

  void PackPart(const PanelLoop& loop, const MatrixView& b, int64_t rows, int64_t columns,
                void* to) const;

  Tensor elements_;  // With the shape of the padded matrix.
  int64_t panel_width_;
  std::optional<CodecLoop> narrow_codec_;
};

// A packed copy takes as much memory as the weights do. So it is made only once a product would
// gain from it, and all kernels of the same weights share it, in whichever plan they are.
class PackedWeights {
 public:
  // Null unless input `index` is a constant.
  static std::shared_ptr<const PackedWeights> Of(const KernelSetup& setup, int index,
                                                 bool is_transposed = false);

  PackedWeights(Tensor weights, bool is_transposed)
      : weights_(std::move(weights)), is_transposed_(is_transposed) {}

  bool is_narrow() const { return IsNarrowFloat(weights_.dtype()); }
  // Null if there is no memory for them.
  const PanelMatrix* Panels(const PanelLoop& loop) const;

 private:
  Tensor weights_;
  bool is_transposed_;
  mutable std::once_flag packed_;
  mutable std::optional<PanelMatrix> panels_;
};

}  // namespace sluice::internal
