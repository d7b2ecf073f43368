// The exponential of a vector.
#pragma once

#include <numbers>

#include "kernels/loops/isa/vector.h"

namespace sluice::internal::SLUICE_ISA {

// Shorter than Eigen's, since it need not reach overflow or denormals.
[[gnu::always_inline]] inline Vector<float> ExpOfFloats(Vector<float> x) {
  // x = n ln 2 + r, where n is whole and |r| <= ln 2 / 2. The rounder leaves n in the lowest bits.
  constexpr float kRounder = 0x1.8p23F;
  constexpr float kLn2High = 0x1.63p-1F;  // So short that its product with n is exact.
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  const Vector<float> rounded = (x * std::numbers::log2e_v<float>)+kRounder;
  const Vector<float> n = rounded - kRounder;
  const Vector<float> r = (x - (n * kLn2High)) - (n * kLn2Low);
  // Taylor's series, whose next term is a tenth of the last bit.
  Vector<float> sum = (r * (1.0F / 5040)) + (1.0F / 720);
  sum = (sum * r) + (1.0F / 120);
  sum = (sum * r) + (1.0F / 24);
  sum = (sum * r) + (1.0F / 6);
  sum = (sum * r) + 0.5F;
  sum = (sum * r) + 1;
  sum = (sum * r) + 1;
  const auto power =
      reinterpret_cast<Vector<float>>((reinterpret_cast<Vector<uint32_t>>(rounded) + 127) << 23);
  // Here the result is denormal already, and a little further n would not fit an exponent.
  return x < -87.5F ? Vector<float>{} : sum * power;
}

}  // namespace sluice::internal::SLUICE_ISA
