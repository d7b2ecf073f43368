// Windows over each channel alone: depthwise convolution and pooling. The vectors run along the
// channels.
#include "kernels/loops/isa/isa.h"
#include "kernels/loops/isa/vector.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// Enough independent results to hide the latency of each step.
constexpr int kPixelsAtOnce = 7;

enum class TapFold : uint8_t { kWeightedSum, kSum, kMaximum };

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
      return lanes.Load(source + (source_start + (tap->source * channels) + channel) +
                        (pixel * source_step));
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

// The result is int64: where in the source the first greatest element is. It needs a tap.
template <typename T>
[[gnu::flatten]] void FindWinners(const StencilOperands& operands, const PixelRun& run) {
  using TapNumber = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  const int64_t channels = operands.channels;
  const T* const source = static_cast<const T*>(operands.source);
  for (int64_t i = 0; i < run.count; ++i) {
    const int64_t pixel = i * run.source_step;
    const auto start_of = [&](int64_t tap) { return (pixel + run.taps[tap].source) * channels; };
    int64_t* const result =
        static_cast<int64_t*>(operands.result) + ((run.result + (i * run.result_step)) * channels);
    ForEachVector<T>(channels, [&](int64_t channel, const auto& lanes) {
      Vector<T> best = lanes.Load(source + start_of(0) + channel);
      Vector<TapNumber> winners = {};
      for (TapNumber tap = 1; tap < run.num_taps; ++tap) {
        const Vector<T> value = lanes.Load(source + start_of(tap) + channel);
        const auto wins = Beats<T>(value, best);
        best = wins ? value : best;
        winners = wins ? Splat(tap) : winners;
      }
      for (int64_t lane = 0; lane < Least(kLanes<T>, channels - channel); ++lane) {
        result[channel + lane] = start_of(winners[lane]) + channel + lane;
      }
    });
  }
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
}

}  // namespace sluice::internal::SLUICE_ISA
