// Which pixels of a source each pixel of a result is made from. Every window is taken as 3-D.
#pragma once

#include <array>

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include "core/geometry/window.h"
#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// For each i below `count`, the result at first + i * step reads the source at
// i * stride + tap.source, wherever that is inside it, with position tap.weight of the window.
struct StencilAxis {
  Dim source_size;
  Dim result_size;
  Dim window_size;
  Dim count;
  Dim stride;
  Dim first;
  Dim step;
  absl::InlinedVector<Tap, 7> taps;  // In the window's order, without those that see only padding.
};

class Stencil {
 public:
  // From the window's input to its output.
  static absl::StatusOr<Stencil> Create(Dim batch, Window window);

  // The transpose, from the output back to the input, as stencils that cover the input once. Each
  // has the positions that leave the same remainders by the strides, since those share their taps.
  void ForEachReversePhase(absl::FunctionRef<void(const Stencil&)> visit) const;

  Dim batch() const { return batch_; }
  const std::array<StencilAxis, 3>& axes() const { return axes_; }

  // A line runs along the last axis.
  int64_t num_lines() const { return batch_ * axes_[0].count * axes_[1].count; }
  // The pixels of a line, times the taps of each.
  int64_t taps_per_line() const;
  void ForEachRun(int64_t first_line, int64_t end_line,
                  absl::FunctionRef<void(const PixelRun&)> visit) const;
  // The same for all lines, on the session's threads.
  void ForEachRun(const KernelContext& c, int64_t channels,
                  absl::FunctionRef<void(const PixelRun&)> visit) const;
  void Apply(const KernelContext& c, const StencilLoop& loop,
             const StencilOperands& operands) const;

 private:
  Stencil(Dim batch, std::array<StencilAxis, 3> axes) : batch_(batch), axes_(std::move(axes)) {}

  Dim batch_;
  std::array<StencilAxis, 3> axes_;
};

}  // namespace sluice::internal
