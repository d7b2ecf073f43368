// The formats of 32 values whose encoding is a formula. The bytes must be ggml's, so this file is
// compiled without fused multiply-adds.
#include "kernels/loops/isa/codecs/codecs.h"
#include "kernels/loops/isa/codecs/halves.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kBlockValues = 32;

struct Extremes {
  float least;
  float greatest;
};

// Their difference is not finite if any value is not.
Extremes ExtremesOf(const float* x) {
  using Lesser = decltype([](auto a, auto b) { return a < b ? a : b; });
  using Greater = decltype([](auto a, auto b) { return a > b ? a : b; });
  Vector<float> least = Load(x);
  Vector<float> greatest = least;
  Vector<float> doubts = least * 0;
  SLUICE_UNROLL
  for (int i = kLanes<float>; i < kBlockValues; i += kLanes<float>) {
    least = Lesser()(least, Load(x + i));
    greatest = Greater()(greatest, Load(x + i));
    doubts += Load(x + i) * 0;
  }
  return {FoldHalves<float, Lesser>(least),
          FoldHalves<float, Greater>(doubts == 0 ? greatest : Splat(__builtin_inff()))};
}

// Of those that differ in their signs alone.
float FirstOfSize(const float* x, float size) {
  while (__builtin_fabsf(*x) != size) ++x;
  return *x;
}

float InverseOrZero(float scale) { return scale == 0 ? 0 : 1 / scale; }

// Stores trunc((x - origin) / scale + offset) in kBits: the fifth bits, if any, then the nibbles.
template <int kBits>
void PackCodes(const float* __restrict x, float origin, float scale, float offset,
               uint8_t* __restrict to) {
  constexpr int kTop = (1 << kBits) - 1;
  const float inverse = InverseOrZero(scale);
  Several<int32_t, kBlockValues> codes;
  uint32_t fifth_bits = 0;
#pragma omp simd reduction(| : fifth_bits)
  for (int i = 0; i < kBlockValues; ++i) {
    const auto code = static_cast<int32_t>(((x[i] - origin) * inverse) + offset);
    codes[i] = code < kTop ? code : kTop;
    fifth_bits |= static_cast<uint32_t>(codes[i] >> 4) << i;
  }
  if constexpr (kBits == 5) {
    WriteUnaligned(fifth_bits, to);
    to += sizeof(fifth_bits);
  }
#pragma omp simd
  for (int i = 0; i < 16; ++i) to[i] = (codes[i] & 15) | (codes[i + 16] << 4);
}

template <int kBits>
void EncodeAroundZero(const float* x, Extremes extremes, uint8_t* block) {
  constexpr float kMiddle = 1 << (kBits - 1);
  float peak = extremes.greatest > -extremes.least ? extremes.greatest : extremes.least;
  if (extremes.greatest == -extremes.least) {
    peak = peak == 0 ? 0 : FirstOfSize(x, extremes.greatest);
  }
  const float scale = peak / -kMiddle;
  WriteUnaligned(ToHalf(scale), block);
  PackCodes<kBits>(x, 0, scale, kMiddle + 0.5F, block + 2);
}

template <int kBits>
void EncodeFromLeast(const float* x, Extremes extremes, uint8_t* block) {
  const float least = extremes.least == 0 ? FirstOfSize(x, 0) : extremes.least;
  const float scale = __builtin_fabsf(extremes.greatest - least) / ((1 << kBits) - 1);
  WriteUnaligned(ToHalf(scale), block);
  WriteUnaligned(ToHalf(least), block + 2);
  PackCodes<kBits>(x, least, scale, 0.5F, block + 4);
}

void EncodeAsBytes(const float* __restrict x, Extremes extremes, uint8_t* __restrict block) {
  // Adding a whole half would carry the float just below one half up to 1.
  constexpr float kAlmostHalf = 0x1.fffffep-2F;
  const float peak = extremes.greatest > -extremes.least ? extremes.greatest : extremes.least;
  const float scale = __builtin_fabsf(peak) / 127;
  const float inverse = InverseOrZero(scale);
  WriteUnaligned(ToHalf(scale), block);
#pragma omp simd
  for (int i = 0; i < kBlockValues; ++i) {
    const float scaled = x[i] * inverse;
    block[2 + i] = static_cast<int32_t>(scaled + __builtin_copysignf(kAlmostHalf, scaled));
  }
}

template <int kBytes, void (*kEncode)(const float*, Extremes, uint8_t*)>
[[gnu::flatten]] void EncodeBlocks(const float* x, void* blocks, int64_t count) {
  auto* block = static_cast<uint8_t*>(blocks);
  for (; count > 0; count -= kBlockValues, x += kBlockValues, block += kBytes) {
    const Extremes extremes = ExtremesOf(x);
    if (extremes.greatest - extremes.least < __builtin_inff()) {
      kEncode(x, extremes, block);
    } else {
      std::memset(block, 0xFF, kBytes);  // Its scale is NaN.
    }
  }
}

}  // namespace

void EncodeQ40(const float* values, void* blocks, int64_t count) {
  EncodeBlocks<18, EncodeAroundZero<4>>(values, blocks, count);
}
void EncodeQ41(const float* values, void* blocks, int64_t count) {
  EncodeBlocks<20, EncodeFromLeast<4>>(values, blocks, count);
}
void EncodeQ50(const float* values, void* blocks, int64_t count) {
  EncodeBlocks<22, EncodeAroundZero<5>>(values, blocks, count);
}
void EncodeQ51(const float* values, void* blocks, int64_t count) {
  EncodeBlocks<24, EncodeFromLeast<5>>(values, blocks, count);
}
void EncodeQ80(const float* values, void* blocks, int64_t count) {
  EncodeBlocks<34, EncodeAsBytes>(values, blocks, count);
}

}  // namespace sluice::internal::SLUICE_ISA
