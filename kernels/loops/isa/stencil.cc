// Windows over each channel alone: depthwise convolution and pooling. The vectors run along the
// channels.
#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// Enough independent results to hide the latency of each step.
constexpr int kPixelsAtOnce = 7;

enum class TapFold : uint8_t { kWeightedSum, kSum, kMaximum };

int64_t SourceOf(const PixelRun& run, int64_t pixel, int64_t tap) {
  return (pixel * run.source_step) + run.taps[tap].source;
}
int64_t ResultOf(const PixelRun& run, int64_t pixel) {
  return run.result + (pixel * run.result_step);
}

// NaN wins, as it does in Maximum.
template <typename T>
auto Beats(Vector<T> value, Vector<T> best) {
  return (value > best) | (value != value);  // NOLINT(misc-redundant-expression)
}

template <typename T, TapFold kFold, int kPixels>
[[gnu::flatten]] void FoldPixels(const StencilOperands& operands, const PixelRun& run,
                                 int64_t first) {
  const int64_t channels = operands.channels;
  const int64_t source_start = first * run.source_step * channels;
  const int64_t source_step = run.source_step * channels;
  const int64_t result_start = (run.result + (first * run.result_step)) * channels;
  const int64_t result_step = run.result_step * channels;
  const T* const source = static_cast<const T*>(operands.source);
  const T* const weights = static_cast<const T*>(operands.weights);
  T* const result = static_cast<T*>(operands.result);
  const Epilogue epilogue = operands.epilogue;
  const Tap* const taps = run.taps;
  const Tap* const taps_end = taps + run.num_taps;

  ForEachVector<T>(channels, [&](int64_t channel, const auto& lanes) {
    const auto seen = [&](const Tap* tap, int pixel) {
      const T* const at =
          source + (source_start + (tap->source * channels) + channel) + (pixel * source_step);
      Prefetch(at + (kPixels * source_step));
      return lanes.Load(at);
    };
    Several<Vector<T>, kPixels> totals;
    SLUICE_UNROLL
    for (int i = 0; i < kPixels; ++i) {
      totals[i] = kFold == TapFold::kMaximum ? seen(taps, i) : Vector<T>{};
    }
    for (const Tap* tap = kFold == TapFold::kMaximum ? taps + 1 : taps; tap != taps_end; ++tap) {
      Vector<T> weight = Splat<T>(1);
      if (kFold == TapFold::kWeightedSum) {
        weight = lanes.Load(weights + (tap->weight * channels) + channel);
      }
      SLUICE_UNROLL
      for (int i = 0; i < kPixels; ++i) {
        const Vector<T> value = seen(tap, i);
        if constexpr (kFold == TapFold::kMaximum) {
          totals[i] = Beats<T>(value, totals[i]) ? value : totals[i];
        } else {
          totals[i] += value * weight;
        }
      }
    }
    Finish<T, kPixels>(totals, epilogue, lanes, channel, result,
                       [&](int i) { return result_start + (i * result_step) + channel; });
  });
}

template <typename T, TapFold kFold, int kPixels = kPixelsAtOnce>
void FoldTapsFrom(const StencilOperands& operands, const PixelRun& run, int64_t first) {
  for (; run.count - first >= kPixels; first += kPixels) {
    FoldPixels<T, kFold, kPixels>(operands, run, first);
  }
  if constexpr (kPixels > 1) FoldTapsFrom<T, kFold, kPixels - 2>(operands, run, first);
}

// A maximum needs a tap.
template <typename T, TapFold kFold>
void FoldTaps(const StencilOperands& operands, const PixelRun& run) {
  FoldTapsFrom<T, kFold>(operands, run, 0);
}

// For each vector of channels of each pixel, calls `visit(pixel, channel, lanes, winners)`. A
// winner is the number of the tap that shows the first greatest element. It needs a tap.
template <typename T, typename Visit>
void ForEachWinner(const StencilOperands& operands, const PixelRun& run, const Visit& visit) {
  const int64_t channels = operands.channels;
  for (int64_t i = 0; i < run.count; ++i) {
    const T* const source = static_cast<const T*>(operands.source);
    ForEachVector<T>(channels, [&](int64_t channel, const auto& lanes) {
      const auto seen = [&](int tap) {
        const T* const at = source + (SourceOf(run, i, tap) * channels) + channel;
        Prefetch(at + (kPixelsAtOnce * run.source_step * channels));
        return lanes.Load(at);
      };
      Vector<T> best = seen(0);
      Mask<T> winners = {};
      for (int tap = 1; tap < run.num_taps; ++tap) {
        const Vector<T> value = seen(tap);
        const auto wins = Beats<T>(value, best);
        best = wins ? value : best;
        winners = wins ? Mask<T>{} + tap : winners;
      }
      visit(i, channel, lanes, winners);
    });
  }
}

// The result is int64: where in the source each winner is.
template <typename T>
[[gnu::flatten]] void FindWinners(const StencilOperands& operands, const PixelRun& run) {
  const int64_t channels = operands.channels;
  auto* const result = static_cast<int64_t*>(operands.result);
  const auto note = [&](int64_t i, int64_t channel, const auto& lanes, Mask<T> winners) {
    for (int64_t lane = 0; lane < lanes.count(); ++lane) {
      result[(ResultOf(run, i) * channels) + channel + lane] =
          (SourceOf(run, i, winners[lane]) * channels) + channel + lane;
    }
  };
  ForEachWinner<T>(operands, run, note);
}

// Adds the gradients of the run's pixels, which are in `weights`, to their winners in `result`.
template <typename T>
[[gnu::flatten]] void RewardWinners(const StencilOperands& operands, const PixelRun& run) {
  const int64_t channels = operands.channels;
  const T* const gradients = static_cast<const T*>(operands.weights);
  T* const result = static_cast<T*>(operands.result);
  const auto reward = [&](int64_t i, int64_t channel, const auto& lanes, Mask<T> winners) {
    const Vector<T> gradient = lanes.Load(gradients + (ResultOf(run, i) * channels) + channel);
    for (int tap = 0; tap < run.num_taps; ++tap) {
      T* const sums = result + (SourceOf(run, i, tap) * channels) + channel;
      lanes.Store(lanes.Load(sums) + (winners == tap ? gradient : Vector<T>{}), sums);
    }
  };
  ForEachWinner<T>(operands, run, reward);
}

// The gradient of a weighted sum by its weights, which is added to `result`. Here `weights` holds
// the gradients of the run's pixels.
template <typename T>
[[gnu::flatten]] void CorrelateTaps(const StencilOperands& operands, const PixelRun& run) {
  constexpr int kChains = 4;
  const int64_t channels = operands.channels;
  const int64_t source_step = run.source_step * channels;
  const int64_t gradient_step = run.result_step * channels;
  ForEachVector<T>(channels, [&](int64_t channel, const auto& lanes) {
    const T* const gradients =
        static_cast<const T*>(operands.weights) + (run.result * channels) + channel;
    for (const Tap* tap = run.taps; tap != run.taps + run.num_taps; ++tap) {
      const T* const source =
          static_cast<const T*>(operands.source) + (tap->source * channels) + channel;
      Several<Vector<T>, kChains> sums = {};
      const auto add = [&](Vector<T>& sum, int64_t i) {
        sum += lanes.Load(source + (i * source_step)) * lanes.Load(gradients + (i * gradient_step));
      };
      int64_t i = 0;
      for (; run.count - i >= kChains; i += kChains) {
        SLUICE_UNROLL
        for (int chain = 0; chain < kChains; ++chain) add(sums[chain], i + chain);
      }
      for (; i < run.count; ++i) add(sums[0], i);
      T* const total = static_cast<T*>(operands.result) + (tap->weight * channels) + channel;
      lanes.Store(lanes.Load(total) + ((sums[0] + sums[1]) + (sums[2] + sums[3])), total);
    }
  });
}

}  // namespace

void ListStencilLoops(LoopSink& sink) {
  constexpr auto kOrderedTypes = kWideFloatTypes + Types<int64_t>();
  AddLoops(sink, "WeightedSum", kWideFloatTypes,
           []<typename T>() { return StencilLoop{FoldTaps<T, TapFold::kWeightedSum>}; });
  AddLoops(sink, "WeightedSumGrad", kWideFloatTypes,
           []<typename T>() { return StencilLoop{CorrelateTaps<T>}; });
  AddLoops(sink, "Sum", kWideFloatTypes,
           []<typename T>() { return StencilLoop{FoldTaps<T, TapFold::kSum>}; });
  AddLoops(sink, "Max", kOrderedTypes,
           []<typename T>() { return StencilLoop{FoldTaps<T, TapFold::kMaximum>}; });
  AddLoops(sink, "ArgMax", kOrderedTypes, []<typename T>() { return StencilLoop{FindWinners<T>}; });
  AddLoops(sink, "MaxGrad", kOrderedTypes,
           []<typename T>() { return StencilLoop{RewardWinners<T>}; });
}

}  // namespace sluice::internal::SLUICE_ISA
