// The transforms of Winograd's convolution, for one tile and all its channels. A tap's weight is
// its position in the patch or the tile, and its source is its pixel in the images. Positions
// outside the images have no tap. The 36 points of a tile lie `result_step` elements apart.
#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"
#include "kernels/loops/winograd_points.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

using winograd::kFar;
using winograd::kNear;
using winograd::kPatchSide;
using winograd::kPatchSize;
using winograd::kTileSide;

using Floats = Vector<float>;
constexpr float kNear2 = kNear * kNear;
constexpr float kFar2 = kFar * kFar;

// In these three, `get(i)` gives element i of a line, and `put(i, value)` takes one of the result.
struct Evaluate {
  void operator()(const auto& get, const auto& put) const {
    const Several<Floats, kPatchSide> d = {get(0), get(1), get(2), get(3), get(4), get(5)};
    const auto put_pair = [&](int first, float point, float other_squared) {
      const Floats even = d[4] - (other_squared * d[2]);
      const Floats odd = d[3] - (other_squared * d[1]);
      put(first, even + (point * odd));
      put(first + 1, even - (point * odd));
    };
    put(0, d[4] - ((kNear2 + kFar2) * d[2]) + (kNear2 * kFar2 * d[0]));
    put_pair(1, kNear, kFar2);
    put_pair(3, kFar, kNear2);
    put(5, d[5] - ((kNear2 + kFar2) * d[3]) + (kNear2 * kFar2 * d[1]));
  }
};

// The transpose of Interpolate, which takes a gradient back through it.
struct Spread {
  void operator()(const auto& get, const auto& put) const {
    const Several<Floats, kTileSide> y = {get(0), get(1), get(2), get(3)};
    const auto put_pair = [&](int first, float point) {
      const Floats even = y[0] + (point * point * y[2]);
      const Floats odd = y[1] + (point * point * y[3]);
      put(first, even + (point * odd));
      put(first + 1, even - (point * odd));
    };
    put(0, y[0]);
    put_pair(1, kNear);
    put_pair(3, kFar);
    put(5, y[3]);
  }
};

void Interpolate(const auto& get, const auto& put) {
  const Several<Floats, kPatchSide> m = {get(0), get(1), get(2), get(3), get(4), get(5)};
  const Floats near_even = m[1] + m[2];
  const Floats near_odd = m[1] - m[2];
  const Floats far_even = m[3] + m[4];
  const Floats far_odd = m[3] - m[4];
  put(0, m[0] + near_even + far_even);
  put(1, (kNear * near_odd) + (kFar * far_odd));
  put(2, (kNear2 * near_even) + (kFar2 * far_even));
  put(3, m[5] + (kNear2 * kNear * near_odd) + (kFar2 * kFar * far_odd));
}

// Where each position's channels start in the images, or -1.
template <int kCount>
void LocateTaps(const PixelRun& run, int64_t channels, Several<int64_t, kCount>& starts) {
  for (int64_t& start : starts) start = -1;
  for (int64_t i = 0; i < run.num_taps; ++i)
    starts[run.taps[i].weight] = run.taps[i].source * channels;
}

// The greatest magnitude in the taps' pixels, or NaN if they have one. Without their signs, floats
// have the order of their bits, in which NaN comes last.
[[gnu::flatten]] void FindPeak(const StencilOperands& operands, const PixelRun& run) {
  const int64_t channels = operands.channels;
  const auto* const images = static_cast<const int32_t*>(operands.source);
  Vector<int32_t> peaks = {};
  ForEachVector<int32_t>(channels, [&](int64_t channel, const auto& lanes) {
    for (int64_t i = 0; i < run.num_taps; ++i) {
      const Vector<int32_t> bits = lanes.Load(images + (run.taps[i].source * channels) + channel);
      peaks = Greater()(peaks, bits & INT32_MAX);
    }
  });
  const auto peak = FoldHalves<int32_t, Greater>(peaks);
  std::memcpy(operands.result, &peak, sizeof(peak));
}

// From a square of the images in `source` to the 36 points in `result`. `Line` takes one line of
// the square to six points.
template <int kSide, typename Line>
[[gnu::flatten]] void TransformSquare(const StencilOperands& operands, const PixelRun& run) {
  const int64_t channels = operands.channels;
  const int64_t step = run.result_step;
  const auto* const images = static_cast<const float*>(operands.source);
  auto* const result = static_cast<float*>(operands.result);
  Several<int64_t, kSide * kSide> starts;
  LocateTaps(run, channels, starts);
  ForEachVector<float>(channels, [&](int64_t channel, const auto& lanes) {
    Several<Several<Floats, kPatchSide>, kSide> columns;
    for (int x = 0; x < kSide; ++x) {
      Line()(
          [&](int y) {
            const int64_t start = starts[(y * kSide) + x];
            return start < 0 ? Floats{} : lanes.Load(images + start + channel);
          },
          [&](int y, Floats value) { columns[x][y] = value; });
    }
    for (int y = 0; y < kPatchSide; ++y) {
      Line()([&](int x) { return columns[x][y]; },
             [&](int x, Floats value) {
               lanes.Store(value, result + (((y * kPatchSide) + x) * step) + channel);
             });
    }
  });
}

// From the 36 points in `source` to the first `run.count` channels of the images in `result`.
[[gnu::flatten]] void TransformTile(const StencilOperands& operands, const PixelRun& run) {
  const int64_t step = run.result_step;
  const auto* const products = static_cast<const float*>(operands.source);
  auto* const images = static_cast<float*>(operands.result);
  const Epilogue epilogue = operands.epilogue;
  Several<int64_t, kTileSide * kTileSide> starts;
  LocateTaps(run, operands.channels, starts);
  ForEachVector<float>(run.count, [&](int64_t channel, const auto& lanes) {
    Several<Several<Floats, kTileSide>, kPatchSide> columns;
    for (int x = 0; x < kPatchSide; ++x) {
      Interpolate(
          [&](int y) { return lanes.Load(products + (((y * kPatchSide) + x) * step) + channel); },
          [&](int y, Floats value) { columns[x][y] = value; });
    }
    for (int y = 0; y < kTileSide; ++y) {
      Interpolate([&](int x) { return columns[x][y]; },
                  [&](int x, Floats value) {
                    const int64_t start = starts[(y * kTileSide) + x];
                    if (start < 0) return;
                    Several<Floats, 1> sum = {value};
                    Finish<float, 1>(sum, epilogue, lanes, channel, images,
                                     [&](int /*row*/) { return start + channel; });
                  });
    }
  });
}

}  // namespace

void ListWinogradLoops(LoopSink& sink) {
  sink.Add("WinogradPeak", DType::kFloat, StencilLoop{FindPeak});
  sink.Add("WinogradPatch", DType::kFloat, StencilLoop{TransformSquare<kPatchSide, Evaluate>});
  sink.Add("WinogradTileGrad", DType::kFloat, StencilLoop{TransformSquare<kTileSide, Spread>});
  sink.Add("WinogradTile", DType::kFloat, StencilLoop{TransformTile});
}

}  // namespace sluice::internal::SLUICE_ISA
