// Winograd's F(4x4, 3x3) gets a 4 x 4 tile of a 3 x 3 convolution from a 6 x 6 patch with 36
// products, not 144. Patch and filter are evaluated as polynomials at six points along each axis,
// multiplied there, and interpolated back.
#pragma once

namespace sluice::internal::winograd {

inline constexpr int kTileSide = 4;
inline constexpr int kPatchSide = 6;
inline constexpr int kPatchSize = kPatchSide * kPatchSide;

// The points are 0, +-kNear, +-kFar and infinity. These two are exact in binary, and being near
// reciprocals they keep all coefficients of like size, which loses fewer bits than 1 and 2 do.
inline constexpr float kNear = 0.625F;
inline constexpr float kFar = 1.5F;

}  // namespace sluice::internal::winograd
