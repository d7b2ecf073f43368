#include "kernels/window/stencil.h"

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

using Taps = absl::InlinedVector<Tap, 49>;

// The least i >= 0 for which start + i * step reaches `target`.
int64_t StepsToReach(int64_t target, int64_t start, int64_t step) {
  return DivideRoundingUp(std::max<int64_t>(target - start, 0), step);
}

absl::StatusOr<StencilAxis> ForwardAxis(const WindowAxis& window) {
  StencilAxis axis = {.source_size = window.input_size,
                      .result_size = window.output_size,
                      .window_size = window.window_size,
                      .count = window.output_size,
                      .stride = window.stride,
                      .first = 0,
                      .step = 1,
                      .taps = {}};
  // The last result sees the input through the earliest taps. A window may be far larger than the
  // input, and so may the padding, so the taps and results between are skipped, not tried.
  int64_t k = 0;
  for (int64_t i = axis.count; k < window.window_size;) {
    const int64_t first_source = (k * window.dilation) - window.padding_before;
    i = std::min(i, StepsToReach(window.input_size, first_source, window.stride)) - 1;
    if (i < 0) break;
    const int64_t start = (i * window.stride) - window.padding_before;
    const int64_t end =
        std::min(window.window_size, StepsToReach(window.input_size, start, window.dilation));
    k = std::max(k, StepsToReach(0, start, window.dilation));
    SLUICE_RETURN_IF_ERROR(
        CheckRoomFor(std::ssize(axis.taps) + end - k, "positions of a window", {sizeof(Tap)}));
    for (; k < end; ++k) {
      axis.taps.push_back({.source = (k * window.dilation) - window.padding_before, .weight = k});
    }
  }
  return axis;
}

std::vector<StencilAxis> ReversePhases(const StencilAxis& forward) {
  const int64_t num_phases = std::min(forward.stride, forward.source_size);
  std::vector<StencilAxis> phases;
  phases.reserve(num_phases);
  for (int64_t first = 0; first < num_phases; ++first) {
    phases.push_back({.source_size = forward.result_size,
                      .result_size = forward.source_size,
                      .window_size = forward.window_size,
                      .count = StepsToReach(forward.source_size, first, forward.stride),
                      .stride = 1,
                      .first = first,
                      .step = forward.stride,
                      .taps = {}});
  }
  for (const Tap& tap : forward.taps) {
    const int64_t first = ((tap.source % forward.stride) + forward.stride) % forward.stride;
    phases[first].taps.push_back({(first - tap.source) / forward.stride, tap.weight});
  }
  return phases;
}

// Extends the taps of the axes before `axis` by those that see the source from its position i.
void ExtendTaps(const Taps& outer, const StencilAxis& axis, int64_t i, Taps& taps) {
  taps.clear();
  for (const Tap& before : outer) {
    for (const Tap& tap : axis.taps) {
      const int64_t position = (i * axis.stride) + tap.source;
      if (position < 0 || position >= axis.source_size) continue;
      taps.push_back({.source = (before.source * axis.source_size) + position,
                      .weight = (before.weight * axis.window_size) + tap.weight});
    }
  }
}

// The positions at which a tap enters or leaves the source, with both ends, in order.
absl::InlinedVector<int64_t, 16> RunBorders(const StencilAxis& axis) {
  absl::InlinedVector<int64_t, 16> borders = {0, axis.count};
  for (const Tap& tap : axis.taps) {
    for (const int64_t edge : {int64_t{0}, axis.source_size}) {
      borders.push_back(std::min(StepsToReach(edge, tap.source, axis.stride), axis.count));
    }
  }
  std::ranges::sort(borders);
  borders.erase(std::ranges::unique(borders).begin(), borders.end());
  return borders;
}

}  // namespace

absl::StatusOr<Stencil> Stencil::Create(Dim batch, Window window) {
  std::array<StencilAxis, 3> axes = {};
  window.insert(window.begin(), axes.size() - window.size(), WindowAxis());
  for (size_t i = 0; i < axes.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(axes[i], ForwardAxis(window[i]));
  }
  return Stencil(batch, std::move(axes));
}

void Stencil::ForEachReversePhase(absl::FunctionRef<void(const Stencil&)> visit) const {
  const std::vector<StencilAxis> downs = ReversePhases(axes_[1]);
  const std::vector<StencilAxis> acrosses = ReversePhases(axes_[2]);
  for (const StencilAxis& deep : ReversePhases(axes_[0])) {
    for (const StencilAxis& down : downs) {
      for (const StencilAxis& across : acrosses) visit(Stencil(batch_, {deep, down, across}));
    }
  }
}

int64_t Stencil::taps_per_line() const {
  int64_t taps = axes_[2].count;
  for (const StencilAxis& axis : axes_) taps *= std::max<int64_t>(std::ssize(axis.taps), 1);
  return taps;
}

void Stencil::ForEachRun(int64_t first_line, int64_t end_line,
                         absl::FunctionRef<void(const PixelRun&)> visit) const {
  const auto& [deep, down, across] = axes_;
  const auto borders = RunBorders(across);
  Taps planes;
  Taps lines;
  Taps taps;
  for (int64_t line = first_line; line < end_line; ++line) {
    const int64_t y = line % down.count;
    const int64_t z = line / down.count % deep.count;
    const int64_t image = line / down.count / deep.count;
    if (line == first_line || y == 0) ExtendTaps({{.source = image, .weight = 0}}, deep, z, planes);
    ExtendTaps(planes, down, y, lines);
    const int64_t result_plane = (image * deep.result_size) + deep.first + (z * deep.step);
    const int64_t result_line = (result_plane * down.result_size) + down.first + (y * down.step);
    for (size_t i = 0; i + 1 < borders.size(); ++i) {
      ExtendTaps(lines, across, borders[i], taps);
      visit(
          {.count = borders[i + 1] - borders[i],
           .source_step = across.stride,
           .result = (result_line * across.result_size) + across.first + (borders[i] * across.step),
           .result_step = across.step,
           .taps = taps.data(),
           .num_taps = std::ssize(taps)});
    }
  }
}

void Stencil::ForEachRun(const KernelContext& c, int64_t channels,
                         absl::FunctionRef<void(const PixelRun&)> visit) const {
  constexpr int64_t kTapsPerElementCost = 4;
  c.ParallelFor(num_lines(), taps_per_line() * channels / kTapsPerElementCost,
                [&](int64_t begin, int64_t end) { ForEachRun(begin, end, visit); });
}

void Stencil::Apply(const KernelContext& c, const StencilLoop& loop,
                    const StencilOperands& operands) const {
  ForEachRun(c, operands.channels, [&](const PixelRun& run) { loop.run(operands, run); });
}

}  // namespace sluice::internal
