// Winograd's F(4x4, 3x3) gets a 4 x 4 tile of a 3 x 3 convolution from a 6 x 6 patch with 36
// products, not 144. Patch and filter are evaluated as polynomials at six points along each axis,
// multiplied there, and interpolated back.
#pragma once

#include "kernels/loops/loop_types.h"

namespace sluice::internal::winograd {

inline constexpr int kTileSide = 4;
inline constexpr int kPatchSide = 6;
inline constexpr int kPatchSize = kPatchSide * kPatchSide;

// The points are 0, +-kNear, +-kFar and infinity. These two are exact in binary, and being near
// reciprocals they keep all coefficients of like size, which loses fewer bits than 1 and 2 do.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;

// A patch or a tile. Its pixel (y, x) starts at origin + y * line_step + x * channels, and is in
// the images if y is in [top, bottom) and x in [left, right). At least one pixel is.
struct Square {
  int64_t origin;
  int64_t line_step;
  int64_t channels;
  int64_t top;
  int64_t bottom;
  int64_t left;
  int64_t right;
};

// The 36 points of a square lie `step` elements apart, each with all its channels.
struct Transforms {
  // Returns whether the patch is even: free of NaN, and of values whose rounding errors would spoil
  // the sums of windows that do not have them.
  bool (*evaluate)(const float* images, const Square& patch, float* points, int64_t step);
  // Writes the first `count` channels.
  void (*interpolate)(const float* points, int64_t step, int64_t count, const Epilogue& epilogue,
                      const Square& tile, float* images);
  // Takes a gradient back through `interpolate`.
  void (*spread)(const float* images, const Square& tile, float* points, int64_t step);
  // The greatest magnitude, or NaN if there is one.
  float (*peak)(const float* values, int64_t count);
};

}  // namespace sluice::internal::winograd
