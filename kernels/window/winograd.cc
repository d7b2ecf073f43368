#include "kernels/window/winograd.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/tensor/derived.h"
#include "core/tensor/tensor_access.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/loops/winograd_points.h"
#include "kernels/product/multiplier.h"

namespace sluice::internal {
namespace {

using winograd::kPatchSide;
using winograd::kPatchSize;
using winograd::kTileSide;

// With fewer channels the transforms cost more than they save. With more weights, so does reading
// the evaluated filter, which is four times the size.
constexpr int64_t kLeastChannels = 32;
constexpr int64_t kMostWeightsPerTap = int64_t{256} * 256;
constexpr int64_t kLeastTiles = 12;

// No sum of the transform can overflow with weights and values below these.
constexpr float kGreatestWeight = 1e8F;
constexpr float kGreatestValue = 1e20F;
// How many times larger a value of a patch may be than the largest in one of the patch's windows.
constexpr float kGreatestContrast = 64;

constexpr int64_t kTilesPerBlock = 30;
constexpr int64_t kEnoughTileBlocks = 4;

// What each of a line's three weights counts for at each point.
std::array<std::array<double, 3>, kPatchSide> PointCoefficients() {
  const double near = winograd::kNear;
  const double far = winograd::kFar;
  const auto at = [](double point, double other) {
    const double scale = 1 / (2 * point * point * ((point * point) - (other * other)));
    return std::array{scale, scale * point, scale * point * point};
  };
  return {{{1 / (near * near * far * far), 0, 0},
           at(near, far),
           at(-near, far),
           at(far, near),
           at(-far, near),
           {0, 0, 1}}};
}

absl::StatusOr<PanelMatrix> EvaluateFilter(const PanelLoop& loop, const Tensor& filter) {
  const int64_t size = filter.dim(2) * filter.dim(3);
  SLUICE_ASSIGN_OR_RETURN(Tensor evaluated,
                          Tensor::Zeros(DType::kFloat, {kPatchSize, filter.dim(2), filter.dim(3)}));
  const auto coefficients = PointCoefficients();
  for (int point = 0; point < kPatchSize; ++point) {
    float* const sums = MutableElements<float>(evaluated) + (point * size);
    for (int tap = 0; tap < 9; ++tap) {
      const auto factor = static_cast<float>(coefficients[point / kPatchSide][tap / 3] *
                                             coefficients[point % kPatchSide][tap % 3]);
      const float* const weights = Elements<float>(filter) + (tap * size);
      for (int64_t i = 0; i < size; ++i) sums[i] += factor * weights[i];
    }
  }
  TensorAccess::Evict(filter);
  return PanelMatrix::Pack(loop, evaluated);
}

int64_t TilesAlong(const WindowAxis& axis) { return DivideRoundingUp(axis.output_size, kTileSide); }

}  // namespace

// Threads share out blocks of tiles and, if those are few, the output channels.
class WinogradConvolver::Call {
 public:
  Call(const WinogradConvolver& convolver, const Window& window, const Tensor& input,
       const Epilogue& epilogue, Tensor& output)
      : convolver_(convolver),
        window_(window),
        input_(input),
        epilogue_(epilogue),
        output_(MutableElements<float>(output)),
        ins_(input.dim(3)),
        outs_(output.dim(3)) {}

  absl::Status Run(const KernelContext& c) const {
    const int64_t tiles = input_.dim(0) * TilesAlong(window_[0]) * TilesAlong(window_[1]);
    const int64_t blocks = DivideRoundingUp(tiles, kTilesPerBlock);
    const int64_t width = convolver_.product_.width;
    const int64_t panels = DivideRoundingUp(outs_, width);
    const int64_t parts = std::min(DivideRoundingUp(kEnoughTileBlocks, blocks), panels);
    std::vector<absl::Status> statuses(blocks * parts);
    c.ParallelFor(blocks * parts, kTilesPerBlock * ins_ * outs_, [&](int64_t begin, int64_t end) {
      for (int64_t item = begin; item < end; ++item) {
        const int64_t block = item / parts;
        const int64_t part = item % parts;
        statuses[item] = RunBlock(block * tiles / blocks, (block + 1) * tiles / blocks,
                                  part * panels / parts * width,
                                  std::min((part + 1) * panels / parts * width, outs_));
      }
    });
    for (const absl::Status& status : statuses) SLUICE_RETURN_IF_ERROR(status);
    return absl::OkStatus();
  }

 private:
  using TileTaps = absl::InlinedVector<Tap, kPatchSize>;

  // Those of the tile's patch in the input, or of the tile itself in the output.
  TileTaps TapsOf(int64_t tile, bool is_patch) const {
    const WindowAxis& down = window_[0];
    const WindowAxis& across = window_[1];
    const int64_t side = is_patch ? kPatchSide : kTileSide;
    const int64_t height = is_patch ? down.input_size : down.output_size;
    const int64_t width = is_patch ? across.input_size : across.output_size;
    const int64_t line = tile / TilesAlong(across);
    const int64_t image = line / TilesAlong(down);
    const int64_t top =
        (line % TilesAlong(down) * kTileSide) - (is_patch ? down.padding_before : 0);
    const int64_t left =
        (tile % TilesAlong(across) * kTileSide) - (is_patch ? across.padding_before : 0);
    TileTaps taps;
    for (int64_t y = std::max<int64_t>(top, 0); y < std::min(top + side, height); ++y) {
      for (int64_t x = std::max<int64_t>(left, 0); x < std::min(left + side, width); ++x) {
        taps.push_back({.source = (((image * height) + y) * width) + x,
                        .weight = ((y - top) * side) + x - left});
      }
    }
    return taps;
  }

  static PixelRun RunOf(absl::Span<const Tap> taps, int64_t count) {
    return {count, 0, 0, 0, taps.data(), std::ssize(taps)};
  }

  float PeakOf(absl::Span<const Tap> taps) const {
    float peak = 0;
    convolver_.find_peak_.run({ins_, input_.data(), nullptr, &peak}, RunOf(taps, 1));
    return peak;
  }

  // Each window has one of the four pixels in the middle of the patch, or where the image ends
  // before them, the nearest that there is. So no window's peak is below the least of theirs.
  bool IsEven(const TileTaps& patch) const {
    const float peak = PeakOf(patch);
    if (std::isnan(peak) || peak > kGreatestValue) return false;
    const int64_t top = patch.front().weight / kPatchSide;
    const int64_t left = patch.front().weight % kPatchSide;
    const int64_t bottom = patch.back().weight / kPatchSide;
    const int64_t right = patch.back().weight % kPatchSide;
    for (const int64_t y : {2, 3}) {
      for (const int64_t x : {2, 3}) {
        const Tap& middle =
            patch[((std::min(y, bottom) - top) * (right - left + 1)) + std::min(x, right) - left];
        if (peak > kGreatestContrast * PeakOf({&middle, 1})) return false;
      }
    }
    return true;
  }

  absl::Status RunBlock(int64_t first_tile, int64_t end_tile, int64_t first_column,
                        int64_t end_column) const {
    const int64_t most_tiles = end_tile - first_tile;
    const int64_t width = convolver_.product_.width;
    SLUICE_ASSIGN_OR_RETURN(
        Tensor scratch, Tensor::Allocate(DType::kFloat, {most_tiles, kPatchSize, width + ins_}));
    auto* const products = MutableElements<float>(scratch);
    float* const patches = products + (most_tiles * kPatchSize * width);
    absl::InlinedVector<int64_t, kTilesPerBlock> transformed;
    for (int64_t tile = first_tile; tile < end_tile; ++tile) {
      const TileTaps taps = TapsOf(tile, /*is_patch=*/true);
      float* const patch = patches + (std::ssize(transformed) * kPatchSize * ins_);
      if (IsEven(taps)) {
        convolver_.transform_patch_.run({ins_, input_.data(), nullptr, patch}, RunOf(taps, ins_));
        transformed.push_back(tile);
      } else {
        SLUICE_RETURN_IF_ERROR(SumPlainly(tile, first_column, end_column, patch));
      }
    }
    if (transformed.empty()) return absl::OkStatus();
    for (int64_t column = first_column; column < end_column; column += width) {
      const int64_t columns = std::min(width, end_column - column);
      MultiplyAtPoints(patches, std::ssize(transformed), column, columns, products);
      for (int64_t i = 0; i < std::ssize(transformed); ++i) {
        convolver_.transform_tile_.run(
            {outs_, products + (i * kPatchSize * columns), nullptr, output_ + column,
             FromColumn(epilogue_, DType::kFloat, column)},
            RunOf(TapsOf(transformed[i], /*is_patch=*/false), columns));
      }
    }
    return absl::OkStatus();
  }

  // `patch` is room for a copy of the tile's patch, with zeros for the padding.
  absl::Status SumPlainly(int64_t tile, int64_t first_column, int64_t end_column,
                          float* patch) const {
    const PanelLoop& loop = convolver_.product_;
    std::call_once(convolver_.is_packed_,
                   [&] { convolver_.packed_ = PanelMatrix::Pack(loop, convolver_.filter_); });
    SLUICE_RETURN_IF_ERROR(convolver_.packed_);
    std::fill_n(patch, kPatchSize * ins_, 0.0F);
    for (const Tap& tap : TapsOf(tile, /*is_patch=*/true)) {
      std::copy_n(Elements<float>(input_) + (tap.source * ins_), ins_, patch + (tap.weight * ins_));
    }
    absl::InlinedVector<int64_t, kPatchSize> windows;
    absl::InlinedVector<int64_t, kPatchSize> pixels;
    for (const Tap& tap : TapsOf(tile, /*is_patch=*/false)) {
      windows.push_back(((tap.weight / kTileSide * kPatchSide) + (tap.weight % kTileSide)) * ins_);
      pixels.push_back(tap.source * outs_);
    }
    std::array<DepthRun, 3> lines;
    for (int y = 0; y < 3; ++y) {
      lines[y] = {.a_offset = y * ins_ * kPatchSide, .b_row = y * ins_ * 3, .length = ins_ * 3};
    }
    for (int64_t column = first_column; column < end_column; column += loop.width) {
      const int64_t columns = std::min(loop.width, end_column - column);
      loop.multiply({.rows = std::ssize(pixels),
                     .columns = columns,
                     .runs = lines.data(),
                     .num_runs = std::ssize(lines),
                     .a = patch,
                     .a_rows = windows.data(),
                     .a_step = 1,
                     .b = convolver_.packed_->At(0, column),
                     .b_stride = DivideRoundingUp(columns, loop.lanes) * loop.lanes,
                     .result = output_ + column,
                     .result_rows = pixels.data(),
                     .epilogue = FromColumn(epilogue_, DType::kFloat, column),
                     .next_b = nullptr});
    }
    return absl::OkStatus();
  }

  // Both `patches` and `products` are [tiles, points, channels].
  void MultiplyAtPoints(const float* patches, int64_t tiles, int64_t column, int64_t columns,
                        float* products) const {
    const PanelLoop& loop = convolver_.product_;
    const PanelMatrix& filter = *convolver_.evaluated_;
    std::array<int64_t, kTilesPerBlock> patch_rows;
    std::array<int64_t, kTilesPerBlock> product_rows;
    for (int64_t i = 0; i < tiles; ++i) {
      patch_rows[i] = i * kPatchSize * ins_;
      product_rows[i] = i * kPatchSize * columns;
    }
    const DepthRun channels = {.a_offset = 0, .b_row = 0, .length = ins_};
    for (int point = 0; point < kPatchSize; ++point) {
      loop.multiply({.rows = tiles,
                     .columns = columns,
                     .runs = &channels,
                     .num_runs = 1,
                     .a = patches + (point * ins_),
                     .a_rows = patch_rows.data(),
                     .a_step = 1,
                     .b = filter.At(point * ins_, column),
                     .b_stride = DivideRoundingUp(columns, loop.lanes) * loop.lanes,
                     .result = products + (point * columns),
                     .result_rows = product_rows.data(),
                     .epilogue = {},
                     .next_b = filter.At((point + 1) * ins_, column)});
    }
  }

  const WinogradConvolver& convolver_;
  const Window& window_;
  const Tensor& input_;
  const Epilogue& epilogue_;
  float* output_;
  int64_t ins_;
  int64_t outs_;
};

std::shared_ptr<const WinogradConvolver> WinogradConvolver::For(const Tensor& filter) {
  if (filter.dtype() != DType::kFloat || filter.rank() != 4 || filter.dim(0) != 3 ||
      filter.dim(1) != 3 || std::min(filter.dim(2), filter.dim(3)) < kLeastChannels ||
      filter.dim(2) * filter.dim(3) > kMostWeightsPerTap) {
    return nullptr;
  }
  const auto is_ordinary = [](float weight) { return std::abs(weight) <= kGreatestWeight; };
  const bool are_ordinary = std::ranges::all_of(filter.values<float>(), is_ordinary);
  TensorAccess::Evict(filter);
  return are_ordinary ? Derive<WinogradConvolver>(filter, "winograd", filter) : nullptr;
}

WinogradConvolver::WinogradConvolver(Tensor filter)
    : filter_(std::move(filter)),
      product_(FindLoop<PanelLoop>("MatMul", DType::kFloat)),
      find_peak_(FindLoop<StencilLoop>("WinogradPeak", DType::kFloat)),
      transform_patch_(FindLoop<StencilLoop>("WinogradPatch", DType::kFloat)),
      transform_tile_(FindLoop<StencilLoop>("WinogradTile", DType::kFloat)) {}

bool WinogradConvolver::Gains(const Convolution& convolution, const Window& window) {
  // The last three say that no window lies in the padding alone.
  const auto is_dense = [](const WindowAxis& axis) {
    return axis.stride == 1 && axis.dilation == 1 && axis.input_size > 0 &&
           axis.padding_before < 3 && axis.output_size - axis.padding_before <= axis.input_size;
  };
  const int64_t tiles = TilesAlong(window[0]) * TilesAlong(window[1]);
  const int64_t pixels = window[0].output_size * window[1].output_size;
  // Tiles that hang over the border waste products.
  return convolution.groups == 1 && std::ranges::all_of(window, is_dense) &&
         convolution.stencil.batch() * tiles >= kLeastTiles && 2 * tiles * kPatchSize <= 9 * pixels;
}

absl::Status WinogradConvolver::Convolve(const KernelContext& c, const Window& window,
                                         const Tensor& input, const Epilogue& epilogue,
                                         Tensor& output) const {
  std::call_once(is_evaluated_, [&] { evaluated_ = EvaluateFilter(product_, filter_); });
  SLUICE_RETURN_IF_ERROR(evaluated_);
  return Call(*this, window, input, epilogue, output).Run(c);
}

}  // namespace sluice::internal
