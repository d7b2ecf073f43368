// Converting between float and IEEE half, a vector or one number at a time.
#pragma once

#include "simd/vector.h"

namespace sluice::internal::SLUICE_ISA {

// As many as a Vector<float> has lanes.
using Shorts [[gnu::vector_size(kVectorBytes / 2)]] = uint16_t;
using Words = Vector<uint32_t>;

template <typename T>
T ReadUnaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(value));
  return value;
}

template <typename T>
void WriteUnaligned(T value, void* to) {
  std::memcpy(to, &value, sizeof(value));
}

inline Words BitsOf(Vector<float> x) { return reinterpret_cast<Words>(x); }
inline Vector<float> FloatsWithBits(Words bits) { return reinterpret_cast<Vector<float>>(bits); }

inline Vector<float> FromHalves(Shorts halves) {
#ifdef __AVX512F__
  return _mm512_cvtph_ps(reinterpret_cast<__m256i>(halves));
#elif defined(__AVX2__)
  return _mm256_cvtph_ps(reinterpret_cast<__m128i>(halves));
#else
  constexpr uint32_t kRebias = (127 - 15) << 23;
  const Words bits = __builtin_convertvector(halves, Words);
  const Words exponent = bits & 0x7C00;
  const Words normal = ((bits & 0x7FFF) << 13) + kRebias;
  const Words subnormal = BitsOf(FloatsWithBits(normal + (1 << 23)) - 0x1p-14F);
  const Words finite = exponent == 0 ? subnormal : normal;
  return FloatsWithBits((exponent == 0x7C00 ? normal + kRebias : finite) | ((bits & 0x8000) << 16));
#endif
}

// Ties go to even.
inline Shorts ToHalves(Vector<float> x) {
#ifdef __AVX512F__
  return reinterpret_cast<Shorts>(_mm512_maskz_cvtps_ph(0xFFFF, x, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__AVX2__)
  return reinterpret_cast<Shorts>(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
#else
  constexpr uint32_t kRebias = (127 - 15) << 23;
  const Words bits = BitsOf(x) & 0x7FFFFFFF;
  const Vector<float> size = FloatsWithBits(bits);
  const Words normal = (bits - kRebias + 0xFFF + ((bits >> 13) & 1)) >> 13;
  // The last bit of 0.5 is worth the least half, so the addition does the rounding.
  const Words subnormal = BitsOf(size + 0.5F) - BitsOf(Splat(0.5F));
  const Words beyond = size >= 0x1p16F ? Splat(0x7C00U) : Splat(0x7E00U);
  const Words finite = size < 0x1p-14F ? subnormal : normal;
  return __builtin_convertvector((size < 0x1p16F ? finite : beyond) | ((BitsOf(x) >> 16) & 0x8000),
                                 Shorts);
#endif
}

inline float FromHalf(uint16_t half) {
#ifdef __AVX2__
  return _cvtsh_ss(half);
#else
  return FromHalves(Shorts{half})[0];
#endif
}

inline uint16_t ToHalf(float x) { return ToHalves(Splat(x))[0]; }

}  // namespace sluice::internal::SLUICE_ISA
