// The transforms of Winograd's convolution, for one tile and all its channels.
#include "kernels/loops/winograd.h"

#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

using winograd::kFar;
using winograd::kNear;
using winograd::kPatchSide;
using winograd::kTileSide;
using winograd::Square;

using Floats = Vector<float>;
constexpr float kNear2 = kNear * kNear;
constexpr float kFar2 = kFar * kFar;

// No sum of the transform can overflow with values below this.
constexpr float kGreatestValue = 1e20F;
// How many times larger a value of a patch may be than the largest in one of the patch's windows.
constexpr float kGreatestContrast = 64;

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

// Where a pixel starts, or else the nearest one that is in the images.
int64_t StartOfPixel(const Square& square, int64_t y, int64_t x) {
  return square.origin + (Greater()(Least(y, square.bottom - 1), square.top) * square.line_step) +
         (Greater()(Least(x, square.right - 1), square.left) * square.channels);
}

// Keeps the greatest magnitude. Without their signs, floats have the order of their bits, in which
// NaN comes last.
class Peak {
 public:
  void Meet(Floats x) {
    bits_ = Greater()(bits_, reinterpret_cast<Vector<int32_t>>(x) & INT32_MAX);
  }
  Floats of_lanes() const { return reinterpret_cast<Floats>(bits_); }
  float value() const { return __builtin_bit_cast(float, (FoldHalves<int32_t, Greater>(bits_))); }

 private:
  Vector<int32_t> bits_ = {};
};

[[gnu::always_inline]] inline Peak PeakOfLanes(const float* values, int64_t count) {
  Peak peak;
  ForEachVector<float>(count,
                       [&](int64_t i, const auto& lanes) { peak.Meet(lanes.Load(values + i)); });
  return peak;
}

// `Line` takes one line of the square to six points.
template <int kSide, typename Line>
Peak TransformSquare(const float* images, const Square square, float* points, int64_t step) {
  Peak peak;
  ForEachVector<float>(square.channels, [&](int64_t channel, const auto& lanes) {
    Several<Several<Floats, kPatchSide>, kSide> lines;
    for (int y = 0; y < kSide; ++y) {
      const int64_t start = square.origin + (y * square.line_step) + channel;
      const int64_t right = y >= square.top && y < square.bottom ? square.right : 0;
      Peak of_line;
      Line()(
          [&](int x) {
            if (x < square.left || x >= right) return Floats{};
            const float* const pixel = images + (start + (x * square.channels));
            Prefetch(pixel + (kTileSide * square.channels));
            const Floats value = lanes.Load(pixel);
            of_line.Meet(value);
            return value;
          },
          [&](int x, Floats value) { lines[y][x] = value; });
      peak.Meet(of_line.of_lanes());
    }
    for (int x = 0; x < kPatchSide; ++x) {
      Line()([&](int y) { return lines[y][x]; },
             [&](int y, Floats value) {
               lanes.Store(value, points + (((y * kPatchSide) + x) * step) + channel);
             });
    }
  });
  return peak;
}

// Each window has one of the four pixels in the middle of the patch, or where the image ends before
// them, the nearest that there is. So no window's peak is below the least of theirs.
[[gnu::flatten]] bool EvaluatePatch(const float* images, const Square& patch, float* points,
                                    int64_t step) {
  const float peak = TransformSquare<kPatchSide, Evaluate>(images, patch, points, step).value();
  bool is_even = peak <= kGreatestValue;
  for (int i = 0; i < 4; ++i) {
    const Peak middle =
        PeakOfLanes(images + StartOfPixel(patch, 2 + (i / 2), 2 + (i % 2)), patch.channels);
    is_even &= !IsAll<float>(kGreatestContrast * middle.of_lanes() < peak);
  }
  return is_even;
}

[[gnu::flatten]] void SpreadTile(const float* images, const Square& tile, float* points,
                                 int64_t step) {
  TransformSquare<kTileSide, Spread>(images, tile, points, step);
}

[[gnu::flatten]] void InterpolateTile(const float* points, int64_t step, int64_t count,
                                      const Epilogue& given, const Square& square, float* images) {
  const Epilogue epilogue = given;  // No store can change a copy.
  const Square tile = square;
  ForEachVector<float>(count, [&](int64_t channel, const auto& lanes) {
    Several<Several<Floats, kTileSide>, kPatchSide> columns;
    for (int x = 0; x < kPatchSide; ++x) {
      Interpolate(
          [&](int y) { return lanes.Load(points + (((y * kPatchSide) + x) * step) + channel); },
          [&](int y, Floats value) { columns[x][y] = value; });
    }
    for (int y = 0; y < tile.bottom; ++y) {
      Several<Floats, kTileSide> sums;
      Interpolate([&](int x) { return columns[x][y]; }, [&](int x, Floats sum) { sums[x] = sum; });
      const auto at = [&](int x) { return StartOfPixel(tile, y, x) + channel; };
      ApplyEpilogue<float, kTileSide>(sums, epilogue, lanes, channel, at);
      Unrolled<kTileSide>([&](int x) {
        Prefetch(images + at(x) + (kTileSide * tile.channels));
        if (x < tile.right) lanes.Store(sums[x], images + at(x));
      });
    }
  });
}

[[gnu::flatten]] float FindPeak(const float* values, int64_t count) {
  return PeakOfLanes(values, count).value();
}

}  // namespace

void ListWinogradLoops(LoopSink& sink) {
  sink.Add("Winograd", DType::kFloat,
           winograd::Transforms{EvaluatePatch, InterpolateTile, SpreadTile, FindPeak});
}

}  // namespace sluice::internal::SLUICE_ISA
