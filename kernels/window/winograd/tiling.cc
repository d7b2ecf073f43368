#include "kernels/window/winograd/tiling.h"

#include <algorithm>
#include <cmath>

#include "core/runtime/sharing.h"
#include "kernels/loops/loops.h"
#include "kernels/product/tile_grid.h"

namespace sluice::internal::winograd {
namespace {

// With fewer channels the transforms cost more than they save. With more weights, so does reading
// the evaluated filter, which is four times the size.
constexpr int64_t kLeastChannels = 32;
constexpr int64_t kMostWeightsPerTap = int64_t{256} * 256;

// No sum of the transform can overflow with values below this.
constexpr float kGreatestValue = 1e20F;
// How many times larger a value of a patch may be than the largest in one of the patch's windows.
constexpr float kGreatestContrast = 64;

constexpr int64_t kFloatsPerCacheLine = 16;

int64_t TilesAlong(const WindowAxis& axis) { return DivideRoundingUp(axis.output_size, kTileSide); }

float PeakOfPixels(const void* pixels, int64_t channels, absl::Span<const Tap> taps) {
  static const auto loop = FindLoop<StencilLoop>("WinogradPeak", DType::kFloat);
  float peak = 0;
  loop.run({channels, pixels, nullptr, &peak}, RunOf(taps, channels, 0));
  return peak;
}

}  // namespace

const std::array<std::array<float, 9>, kPatchSize>& PointCoefficients() {
  static constexpr auto kCoefficients = [] {
    const auto at = [](double point, double other) {
      const double scale = 1 / (2 * point * point * ((point * point) - (other * other)));
      return std::array{scale, scale * point, scale * point * point};
    };
    const std::array<std::array<double, 3>, kPatchSide> of_line = {
        {{1 / (double{kNear} * kNear * kFar * kFar), 0, 0},
         at(kNear, kFar),
         at(-kNear, kFar),
         at(kFar, kNear),
         at(-kFar, kNear),
         {0, 0, 1}}};
    std::array<std::array<float, 9>, kPatchSize> of_square = {};
    for (int point = 0; point < kPatchSize; ++point) {
      for (int tap = 0; tap < 9; ++tap) {
        of_square[point][tap] = static_cast<float>(of_line[point / kPatchSide][tap / 3] *
                                                   of_line[point % kPatchSide][tap % 3]);
      }
    }
    return of_square;
  }();
  return kCoefficients;
}

float PeakOf(const Tensor& floats) { return PeakOfPixels(floats.data(), floats.size(), {Tap{}}); }

// The extra line keeps the points out of one another's sets of the cache.
Points::Points(int64_t tiles, int64_t channels)
    : row_(RoundUp(channels, kFloatsPerCacheLine)),
      step_((tiles * row_) + kFloatsPerCacheLine),
      holder_(Scratch(DType::kFloat, {kPatchSize, step_})),
      values_(MutableElements<float>(holder_)) {}

int64_t Tiling::TilesOf(const Convolution& convolution) {
  // The last three say that no window lies in the padding alone.
  const auto is_dense = [](const WindowAxis& axis) {
    return axis.window_size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.input_size > 0 &&
           axis.padding_before < 3 && axis.output_size - axis.padding_before <= axis.input_size;
  };
  const Window& window = convolution.window;
  if (window.size() != 2 || !std::ranges::all_of(window, is_dense) || convolution.groups != 1 ||
      std::min(convolution.in_channels, convolution.out_channels) < kLeastChannels ||
      convolution.in_channels * convolution.out_channels > kMostWeightsPerTap) {
    return 0;
  }
  const int64_t tiles = TilesAlong(window[0]) * TilesAlong(window[1]);
  const int64_t pixels = window[0].output_size * window[1].output_size;
  // Tiles that hang over the border waste products.
  return 2 * tiles * kPatchSize <= 9 * pixels ? convolution.stencil.batch() * tiles : 0;
}

Tiling::Tiling(const Convolution& convolution, const Tensor& input)
    : window_(convolution.window),
      input_(input),
      channels_(convolution.in_channels),
      num_tiles_(TilesOf(convolution)),
      transform_(FindLoop<StencilLoop>("WinogradPatch", DType::kFloat)) {}

Tiling::Taps Tiling::TapsOf(int64_t tile, bool is_patch) const {
  const WindowAxis& down = window_[0];
  const WindowAxis& across = window_[1];
  const int64_t side = is_patch ? kPatchSide : kTileSide;
  const int64_t height = is_patch ? down.input_size : down.output_size;
  const int64_t width = is_patch ? across.input_size : across.output_size;
  const int64_t line = tile / TilesAlong(across);
  const int64_t image = line / TilesAlong(down);
  const int64_t top = (line % TilesAlong(down) * kTileSide) - (is_patch ? down.padding_before : 0);
  const int64_t left =
      (tile % TilesAlong(across) * kTileSide) - (is_patch ? across.padding_before : 0);
  Taps taps;
  for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + side, height); ++y) {
    for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + side, width); ++x) {
      taps.push_back({.source = (((image * height) + y) * width) + x,
                      .weight = ((y - top) * side) + x - left});
    }
  }
  return taps;
}

// Each window has one of the four pixels in the middle of the patch, or where the image ends before
// them, the nearest that there is. So no window's peak is below the least of theirs.
bool Tiling::IsEven(const Taps& patch) const {
  const float peak = PeakOfPixels(input_.data(), channels_, patch);
  if (std::isnan(peak) || peak > kGreatestValue) return false;
  const int64_t top = patch.front().weight / kPatchSide;
  const int64_t left = patch.front().weight % kPatchSide;
  const int64_t bottom = patch.back().weight / kPatchSide;
  const int64_t right = patch.back().weight % kPatchSide;
  for (const int64_t y : {2, 3}) {
    for (const int64_t x : {2, 3}) {
      const Tap& middle =
          patch[((std::min(y, bottom) - top) * (right - left + 1)) + std::min(x, right) - left];
      if (peak > kGreatestContrast * PeakOfPixels(input_.data(), channels_, {&middle, 1})) {
        return false;
      }
    }
  }
  return true;
}

Tensor Tiling::CopyOfPatch(int64_t tile) const {
  Tensor patch = Scratch(DType::kFloat, {kPatchSize, channels_});
  auto* const pixels = MutableElements<float>(patch);
  std::fill_n(pixels, patch.size(), 0.0F);
  for (const Tap& tap : TapsOf(tile, /*is_patch=*/true)) {
    std::copy_n(Elements<float>(input_) + (tap.source * channels_), channels_,
                pixels + (tap.weight * channels_));
  }
  return patch;
}

std::array<bool, kTilesPerBlock> Tiling::Evaluate(const KernelContext& c, int64_t block,
                                                  const Points& patches) const {
  const int64_t first = FirstTileOf(block);
  std::array<bool, kTilesPerBlock> is_even = {};
  const auto evaluate = [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      Taps taps = TapsOf(first + i, /*is_patch=*/true);
      is_even[i] = IsEven(taps);
      if (!is_even[i]) taps.clear();
      transform_.run({channels_, input_.data(), nullptr, patches.At(0, i)},
                     RunOf(taps, channels_, patches.step()));
    }
  };
  ShareRanges(c, FirstTileOf(block + 1) - first, 2 * kPatchSize * channels_, evaluate);
  return is_even;
}

}  // namespace sluice::internal::winograd
