// Depthwise convolution with the usual square filters. It keeps a tile of two lines in registers,
// and each element that it loads serves all the windows of a line that have it.
#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kTileWidth = kVectorBytes == 64 ? 7 : 4;

template <int kSide, int kStride>
class DepthwiseTile {
 public:
  DepthwiseTile(const LinePair& lines, int64_t first_pixel)
      : lines_(lines), first_pixel_(first_pixel) {
    const int64_t left = (first_pixel * kStride) - lines.padding_before;
    for (int y = 0; y < kPatchHeight; ++y) {
      Unrolled<kPatchWidth>([&](int x) {
        const bool is_inside =
            lines.source[y] != nullptr && left + x >= 0 && left + x < lines.source_width;
        patch_[y][x] = is_inside ? lines.source[y] + ((left + x) * lines.channels) : lines.zeros;
      });
    }
  }

  [[gnu::flatten]] void Compute() const {
    const int64_t channels = lines_.channels;
    const int64_t pixels = lines_.width - first_pixel_;
    const Epilogue epilogue = lines_.epilogue;
    for (int64_t channel = 0; channel < channels; channel += kLanes<float>) {
      const FirstLanes<float> lanes(Least(kLanes<float>, channels - channel));
      Several<Several<Vector<float>, kTileWidth>, 2> sums = {};
      for (int y = 0; y < kSide; ++y) AddFilterLine(y, channel, lanes, sums);
      Unrolled<2>([&](int line) {
        float* const result = lines_.results[line];
        if (result == nullptr) return;
        const auto at = [&](int i) { return ((first_pixel_ + i) * channels) + channel; };
        ApplyEpilogue<float, kTileWidth>(sums[line], epilogue, lanes, channel, at);
        Unrolled<kTileWidth>([&](int i) {
          if (i < pixels) lanes.Store(sums[line][i], result + at(i));
        });
      });
    }
  }

 private:
  static constexpr int kPatchHeight = kSide + kStride;
  static constexpr int kPatchWidth = kSide + ((kTileWidth - 1) * kStride);

  void AddFilterLine(int y, int64_t channel, const FirstLanes<float>& lanes,
                     Several<Several<Vector<float>, kTileWidth>, 2>& sums) const {
    Several<Vector<float>, kSide> weights;
    Unrolled<kSide>([&](int x) {
      weights[x] = lanes.Load(lines_.weights + (((y * kSide) + x) * lines_.channels) + channel);
    });
    Unrolled<2>([&](int line) {
      Unrolled<kPatchWidth>([&](int x) {
        const Vector<float> value = lanes.Load(patch_[y + (line * kStride)][x] + channel);
        Unrolled<kSide>([&](int tap) {
          const int pixel = (x - tap) / kStride;
          if (x >= tap && (x - tap) % kStride == 0 && pixel < kTileWidth) {
            sums[line][pixel] += value * weights[tap];
          }
        });
      });
    });
  }

  const LinePair& lines_;
  int64_t first_pixel_;
  Several<Several<const float*, kPatchWidth>, kPatchHeight> patch_;
};

template <int kSide, int kStride>
void ConvolveLines(const LinePair& lines) {
  for (int64_t pixel = 0; pixel < lines.width; pixel += kTileWidth) {
    DepthwiseTile<kSide, kStride>(lines, pixel).Compute();
  }
}

}  // namespace

void ListDepthwiseLoops(LoopSink& sink) {
  sink.Add("3 by 1", DType::kFloat, DepthwiseLoop{ConvolveLines<3, 1>});
  sink.Add("3 by 2", DType::kFloat, DepthwiseLoop{ConvolveLines<3, 2>});
  sink.Add("5 by 1", DType::kFloat, DepthwiseLoop{ConvolveLines<5, 1>});
  sink.Add("5 by 2", DType::kFloat, DepthwiseLoop{ConvolveLines<5, 2>});
}

}  // namespace sluice::internal::SLUICE_ISA
