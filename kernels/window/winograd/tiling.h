// A 3 x 3 convolution in a quarter of the products; see loops/winograd.h.
//
// The transform mixes all pixels of a patch, so a NaN, or the rounding error of a huge value, would
// reach outputs whose windows do not have it. A tile whose patch is so uneven gets the plain sum.
#pragma once

#include <array>

#include "kernels/kernel_kit.h"
#include "kernels/loops/winograd.h"
#include "kernels/product/multiplier.h"
#include "kernels/window/convolver.h"

namespace sluice::internal::winograd {

inline constexpr int64_t kTilesPerBlock = 30;

// What each of a filter's 9 taps counts for at each of the 36 points.
const std::array<std::array<float, 9>, kPatchSize>& PointCoefficients();

const Transforms& Loops();

// Room for a matrix of [tiles, channels] at each point.
class Points {
 public:
  Points(int64_t tiles, int64_t channels);

  float* At(int64_t point, int64_t tile) const { return values_ + (point * step_) + (tile * row_); }
  int64_t step() const { return step_; }  // From point to point.
  int64_t row() const { return row_; }    // From tile to tile: whole vectors.

 private:
  int64_t row_;
  int64_t step_;
  Tensor holder_;
  float* values_;
};

// The output of a convolution as tiles, and its input as their patches.
class Tiling {
 public:
  // Zero if the convolution is not one that gains.
  static int64_t TilesOf(const Convolution& convolution);

  Tiling(const Convolution& convolution, const Tensor& input);

  int64_t num_blocks() const { return DivideRoundingUp(num_tiles_, kTilesPerBlock); }
  int64_t FirstTileOf(int64_t block) const { return block * num_tiles_ / num_blocks(); }

  // Where a tile lies in the output.
  Square TileAt(int64_t tile) const { return SquareAt(tile, /*is_patch=*/false); }
  // With zeros for the padding.
  Tensor CopyOfPatch(int64_t tile) const;

  // Evaluates the patches of a block, and tells which are even. The others are left as zeros.
  std::array<bool, kTilesPerBlock> Evaluate(const KernelContext& c, int64_t block,
                                            const Points& patches) const;

 private:
  Square SquareAt(int64_t tile, bool is_patch) const;

  const Window& window_;
  const Tensor& input_;
  int64_t ins_;
  int64_t outs_;
  int64_t num_tiles_;
};

// Calls `visit(where it starts in the images, its place in a patch)` for each pixel of a square.
void ForEachPixel(const Square& square, absl::FunctionRef<void(int64_t, int64_t)> visit);

// Returns false if a sum is not finite, since that may have spread to other taps.
bool BackpropFilter(const KernelContext& c, const Convolution& convolution, const Tensor& input,
                    const Tensor& output, Tensor& filter);

}  // namespace sluice::internal::winograd
