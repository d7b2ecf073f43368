// A 3 x 3 convolution in a quarter of the products; see loops/winograd_points.h. It rounds
// differently from the plain sum, so only ops that the optimiser has made use it.
//
// The transform mixes all pixels of a patch, so a NaN, or the rounding error of a huge value, would
// reach outputs whose windows do not have it. A tile whose patch is so uneven gets the plain sum.
#pragma once

#include <memory>
#include <mutex>

#include "kernels/window/convolver.h"

namespace sluice::internal {

class WinogradConvolver {
 public:
  // Null unless `filter` is float32, of ordinary values, and of a shape that can gain. All kernels
  // of the same filter share one.
  static std::shared_ptr<const WinogradConvolver> For(const Tensor& filter);

  explicit WinogradConvolver(Tensor filter);

  static bool Gains(const Convolution& convolution, const Window& window);
  absl::Status Convolve(const KernelContext& c, const Window& window, const Tensor& input,
                        const Epilogue& epilogue, Tensor& output) const;

 private:
  class Call;

  Tensor filter_;
  PanelLoop product_;
  StencilLoop find_peak_;
  StencilLoop transform_patch_;
  StencilLoop transform_tile_;
  // The filter at each point, as [36 * in channels, out channels]. It is made when first needed.
  mutable std::once_flag is_evaluated_;
  mutable absl::StatusOr<PanelMatrix> evaluated_;
  // The filter as it is, likewise.
  mutable std::once_flag is_packed_;
  mutable absl::StatusOr<PanelMatrix> packed_;
};

}  // namespace sluice::internal
