// Loops that sum along a row and use the sum: norms, softmax, and the scan of a state-space model.
#include "kernels/loops/isa/isa.h"
#include "simd/math.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

// The sum of `term(first, lanes)`, which is zero in the lanes past the end.
template <typename Term>
float SumOf(int64_t count, const Term& term) {
  constexpr int kChains = 4;
  constexpr int64_t kStep = kChains * kLanes<float>;
  Several<Vector<float>, kChains> sums = {};
  int64_t done = 0;
  for (; count - done >= kStep; done += kStep) {
    SLUICE_UNROLL
    for (int i = 0; i < kChains; ++i)
      sums[i] += term(done + (i * kLanes<float>), AllLanes<float>());
  }
  ForEachVector<float>(count - done,
                       [&](int64_t i, const auto& lanes) { sums[0] += term(done + i, lanes); });
  return SumOfLanes<float>((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

template <typename Term>
float MeanOf(int64_t count, const Term& term) {
  return SumOf(count, term) / static_cast<float>(count);
}

float MeanProduct(const float* x, const float* y, int64_t count) {
  return MeanOf(
      count, [&](int64_t i, const auto& lanes) { return lanes.Load(x + i) * lanes.Load(y + i); });
}

// Whether the squares in a mean neither overflowed nor were flushed in numbers that matter.
bool IsSound(float mean_square) { return mean_square > 1e-25F && mean_square < 1e25F; }

void ScaleRow(const float* x, float factor, float* y, int64_t count) {
  ForEachVector<float>(
      count, [&](int64_t i, const auto& lanes) { lanes.Store(lanes.Load(x + i) * factor, y + i); });
}

[[gnu::flatten]] bool RmsNorm(const float* x, const float* /*gradient*/, float* y, int64_t count,
                              float epsilon) {
  const float square = MeanProduct(x, x, count) + epsilon;
  if (!IsSound(square)) return false;
  ScaleRow(x, 1 / __builtin_sqrtf(square), y, count);
  return true;
}

[[gnu::flatten]] bool L2Norm(const float* x, const float* /*gradient*/, float* y, int64_t count,
                             float epsilon) {
  const float square = MeanProduct(x, x, count);
  if (!IsSound(square)) return false;
  const float length = __builtin_sqrtf(square * static_cast<float>(count));
  ScaleRow(x, 1 / (length > epsilon ? length : epsilon), y, count);
  return true;
}

[[gnu::flatten]] bool LayerNorm(const float* x, const float* /*gradient*/, float* y, int64_t count,
                                float epsilon) {
  const float mean = MeanOf(count, [&](int64_t i, const auto& lanes) { return lanes.Load(x + i); });
  const auto centred = [&](int64_t i, const auto& lanes) {
    return lanes.Keep(lanes.Load(x + i) - mean, 0);
  };
  // What rounding left out of the mean, which matters where the row lies far from zero.
  const float rest = MeanOf(count, centred);
  const auto squared = [&](int64_t i, const auto& lanes) {
    return centred(i, lanes) * centred(i, lanes);
  };
  const float square = (MeanOf(count, squared) - (rest * rest)) + epsilon;
  if (!IsSound(square)) return false;
  const float factor = 1 / __builtin_sqrtf(square);
  ForEachVector<float>(count, [&](int64_t i, const auto& lanes) {
    lanes.Store((centred(i, lanes) - rest) * factor, y + i);
  });
  return true;
}

[[gnu::flatten]] bool RmsNormGrad(const float* x, const float* gradient, float* y, int64_t count,
                                  float epsilon) {
  const float square = MeanProduct(x, x, count) + epsilon;
  const float along = MeanProduct(x, gradient, count) / square;
  if (!IsSound(square) || !(__builtin_fabsf(along) < 1e20F)) return false;
  const float factor = 1 / __builtin_sqrtf(square);
  ForEachVector<float>(count, [&](int64_t i, const auto& lanes) {
    lanes.Store((lanes.Load(gradient + i) - (lanes.Load(x + i) * along)) * factor, y + i);
  });
  return true;
}

// Each step is taken for several short rows in turn, so that their chains of latency overlap.
[[gnu::flatten]] void Softmax(const float* x, float* y, int64_t rows, int64_t width) {
  constexpr int kMostRowsAtOnce = 8;
  const int64_t group = width <= 256 ? kMostRowsAtOnce : 1;
  for (; rows > 0; rows -= group, x += group * width, y += group * width) {
    const int64_t count = Least(group, rows);
    Several<float, kMostRowsAtOnce> of_row;
    for (int64_t row = 0; row < count; ++row) {
      Vector<float> greatest = Splat(-__builtin_inff());
      ForEachVector<float>(width, [&](int64_t i, const auto& lanes) {
        const Vector<float> logits = lanes.Load(x + (row * width) + i);
        greatest = Greater()(greatest, lanes.Keep(logits, -__builtin_inff()));
      });
      of_row[row] = FoldHalves<float, Greater>(greatest);
    }
    for (int64_t row = 0; row < count; ++row) {
      of_row[row] = SumOf(width, [&, greatest = of_row[row]](int64_t i, const auto& lanes) {
        const Vector<float> power = BoundedExp(lanes.Load(x + (row * width) + i) - greatest);
        lanes.Store(power, y + (row * width) + i);
        return lanes.Keep(power, 0);
      });
    }
    // The sum is from 1 to the width, so its reciprocal is safe.
    for (int64_t row = 0; row < count; ++row) {
      ScaleRow(y + (row * width), 1 / of_row[row], y + (row * width), width);
    }
  }
}

template <typename T, bool kHasOneDecay>
[[gnu::flatten]] void ScanTokens(const HeadScan scan) {
  for (int64_t t = 0; t < scan.tokens; ++t) {
    const T step = static_cast<const T*>(scan.steps)[t];
    const T* const decays = static_cast<const T*>(scan.decays) + (t * scan.decays_per_token);
    const Vector<T> one_decay = Splat<T>(kHasOneDecay ? *decays : 0);
    const T* const b = static_cast<const T*>(scan.b) + (t * scan.b_stride);
    const T* const c = static_cast<const T*>(scan.c) + (t * scan.b_stride);
    for (int64_t p = 0; p < scan.head_size; ++p) {
      T* const state = static_cast<T*>(scan.state) + (p * scan.state_size);
      const T input = step * static_cast<const T*>(scan.x)[(t * scan.x_stride) + p];
      Vector<T> sums = {};
      ForEachVector<T>(scan.state_size, [&](int64_t n, const auto& lanes) {
        const Vector<T> decay = kHasOneDecay ? one_decay : lanes.Load(decays + n);
        const Vector<T> next = (lanes.Load(state + n) * decay) + (input * lanes.Load(b + n));
        lanes.Store(next, state + n);
        sums += next * lanes.Load(c + n);
      });
      static_cast<T*>(scan.y)[(t * scan.x_stride) + p] = SumOfLanes<T>(sums);
    }
  }
}

template <typename T>
void ScanHead(const HeadScan& scan) {
  scan.decays_per_token == 1 ? ScanTokens<T, true>(scan) : ScanTokens<T, false>(scan);
}

}  // namespace

void ListRowLoops(LoopSink& sink) {
  sink.Add("RmsNorm", DType::kFloat, NormLoop{RmsNorm});
  sink.Add("L2Norm", DType::kFloat, NormLoop{L2Norm});
  sink.Add("LayerNorm", DType::kFloat, NormLoop{LayerNorm});
  sink.Add("RmsNormGrad", DType::kFloat, NormLoop{RmsNormGrad});
  sink.Add("Softmax", DType::kFloat, SoftmaxLoop{Softmax});
  AddLoops(sink, "SsmScan", kWideFloatTypes, []<typename T>() { return ScanLoop{ScanHead<T>}; });
}

}  // namespace sluice::internal::SLUICE_ISA
