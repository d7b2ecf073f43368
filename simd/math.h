// Functions of each lane of a vector of floats or doubles.
#pragma once

#include <numbers>

#include "simd/vector.h"

namespace sluice::internal::SLUICE_ISA {

template <typename V>
using LaneOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;

// These two take numbers as well. If either operand is NaN, they give the second.
struct Lesser {
  auto operator()(auto a, auto b) const { return a < b ? a : b; }
};
struct Greater {
  auto operator()(auto a, auto b) const { return a > b ? a : b; }
};

template <typename V>
V WithSignOf(V sign, V size) {
  using Bits = Mask<LaneOf<V>>;
  const auto sign_bit = reinterpret_cast<Bits>(-V{});
  return reinterpret_cast<V>((reinterpret_cast<Bits>(sign) & sign_bit) |
                             (reinterpret_cast<Bits>(size) & ~sign_bit));
}

template <typename V>
V Abs(V x) {
  return WithSignOf(V{}, x);
}

// Ties go to even.
template <typename V>
V Rint(V x) {
  constexpr LaneOf<V> kAllWhole = sizeof(x[0]) == 4 ? 0x1p23 : 0x1p52;
  const V size = Abs(x);
  return WithSignOf(x, size < kAllWhole ? (size + kAllWhole) - kAllWhole : size);
}

template <typename V>
V Floor(V x) {
  const V nearest = Rint(x);
  return nearest > x ? nearest - 1 : nearest;
}

template <typename V>
V Ceil(V x) {
  return -Floor(-x);
}

template <typename V>
V Trunc(V x) {
  return WithSignOf(x, Floor(Abs(x)));
}

// The compiler makes one instruction of each loop.
inline Vector<float> Sqrt(Vector<float> x) {
  Unrolled<kLanes<float>>([&](int i) { x[i] = __builtin_sqrtf(x[i]); });
  return x;
}
inline Vector<double> Sqrt(Vector<double> x) {
  Unrolled<kLanes<double>>([&](int i) { x[i] = __builtin_sqrt(x[i]); });
  return x;
}

// exp(x) = fraction * 2^exponent, for |x| below a million.
struct ExpParts {
  [[gnu::always_inline]] explicit ExpParts(Vector<float> x) {
    // x = n ln 2 + r, where n is whole and |r| <= ln 2 / 2. The rounder leaves n in the last bits.
    constexpr float kRounder = 0x1.8p23F;
    constexpr float kLn2High = 0x1.63p-1F;  // So short that its product with n is exact.
    constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
    const Vector<float> rounded = (x * std::numbers::log2e_v<float>)+kRounder;
    const Vector<float> n = rounded - kRounder;
    const Vector<float> r = (x - (n * kLn2High)) - (n * kLn2Low);
    // Taylor's series, whose next term is a tenth of the last bit.
    fraction = (r * (1.0F / 5040)) + (1.0F / 720);
    fraction = (fraction * r) + (1.0F / 120);
    fraction = (fraction * r) + (1.0F / 24);
    fraction = (fraction * r) + (1.0F / 6);
    fraction = (fraction * r) + 0.5F;
    fraction = (fraction * r) + 1;
    fraction = (fraction * r) + 1;
    exponent = reinterpret_cast<Vector<uint32_t>>(rounded);
  }

  // For an exponent from -127, which gives 0, to 127.
  static Vector<float> PowerOfTwo(Vector<uint32_t> exponent) {
    return reinterpret_cast<Vector<float>>((exponent + 127) << 23);
  }

  Vector<float> fraction;
  Vector<uint32_t> exponent;  // In the last 9 bits.
};

// For x up to 87, which spares it the care that overflow takes. Denormal results are 0.
[[gnu::always_inline]] inline Vector<float> BoundedExp(Vector<float> x) {
  const ExpParts parts(x);
  return x < -87.5F ? Vector<float>{} : parts.fraction * ExpParts::PowerOfTwo(parts.exponent);
}

[[gnu::always_inline]] inline Vector<float> Exp(Vector<float> x) {
  const ExpParts parts(Lesser()(Splat(89.0F), x));
  // The last doubling is left to the fraction, since no float is 2^128.
  const Vector<float> large = (parts.fraction * 2) * ExpParts::PowerOfTwo(parts.exponent - 1);
  const Vector<float> small = parts.fraction * ExpParts::PowerOfTwo(parts.exponent);
  const Vector<float> y = x > 0 ? large : small;
  return x < -87.5F ? Vector<float>{} : y;
}

// erfc(x) exp(x^2), for x from 0 to 10. It is t p(t - 1/2), where t = 1 / (1 + x/2), and p is a
// least-squares fit.
[[gnu::always_inline]] inline Vector<float> ScaledErfc(Vector<float> x) {
  const Vector<float> t = 1 / (1 + (0.5F * x));
  const Vector<float> u = t - 0.5F;
  Vector<float> p = (-6.024483661e-02F * u) + 4.911256679e-02F;
  p = (((((p * u) + 9.548262379e-02F) * u) - 1.031614237e-01F) * u) - 1.718704035e-01F;
  p = (((((p * u) + 1.457504462e-01F) * u) + 5.589390973e-01F) * u) + 6.871608289e-01F;
  return t * ((p * u) + 5.107913725e-01F);
}

[[gnu::always_inline]] inline Vector<float> Erfc(Vector<float> x) {
  const Vector<float> size = Lesser()(Splat(10.0F), Abs(x));
  // A rounded square would cost its exponential as many digits as it has before the point. So the
  // size is split into a part whose square is exact, and a small rest.
  constexpr float kRounder = 0x1.8p15F;  // To multiples of 1/256.
  const Vector<float> head = (size + kRounder) - kRounder;
  const Vector<float> r = (head - size) * (head + size);
  const Vector<float> rest = (((((((r * (1.0F / 24)) + (1.0F / 6)) * r) + 0.5F) * r) + 1) * r) + 1;
  const Vector<float> y = BoundedExp(-head * head) * rest * ScaledErfc(size);
  return x < 0 ? 2 - y : y;
}

}  // namespace sluice::internal::SLUICE_ISA
