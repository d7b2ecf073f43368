// The formats of 32 values whose encoding is a formula. The bytes must be ggml's, so this file is
// compiled without fused multiply-adds.
#include "kernels/loops/isa/codecs/codecs.h"
#include "kernels/loops/isa/codecs/halves.h"
#include "simd/math.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

constexpr int kBlockValues = 32;

struct Extremes {
  float least;
  float greatest;
};

// Their difference is not finite if any value is not.
Extremes ExtremesOf(const float* x) {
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

// Stores the last byte of `code(values)` for each value of a block.
template <typename Code>
void StoreCodes(const float* x, const Code& code, void* to) {
  Unrolled<kBlockValues / kLanes<float>>([&](int i) {
    const int first = i * kLanes<float>;
    WriteUnaligned(__builtin_convertvector(code(Load(x + first)), Bytes<float>),
                   static_cast<uint8_t*>(to) + first);
  });
}

// Stores trunc((x - origin) / scale + offset) in kBits: the fifth bits, if any, then the nibbles.
template <int kBits>
void PackCodes(const float* x, float origin, float scale, float offset, uint8_t* to) {
  const float inverse = InverseOrZero(scale);
  const auto code = [&](Vector<float> values) {
    return Lesser()(
        __builtin_convertvector(((values - origin) * inverse) + offset, Vector<int32_t>),
        Splat((1 << kBits) - 1));
  };
  Several<uint64_t, kBlockValues / 8> codes;
  StoreCodes(x, code, codes);
  constexpr uint64_t kEachByte = 0x0101010101010101;
  if constexpr (kBits == 5) {
    // The product gathers the last bit of each byte in the highest byte.
    for (const uint64_t eight : codes)
      *to++ = ((eight >> 4) & kEachByte) * 0x0102040810204080 >> 56;
  }
  constexpr uint64_t kNibbles = 15 * kEachByte;
  for (int i = 0; i < 2; ++i) {
    WriteUnaligned((codes[i] & kNibbles) | ((codes[i + 2] & kNibbles) << 4), to + (8 * i));
  }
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

void EncodeAsBytes(const float* x, Extremes extremes, uint8_t* block) {
  // Adding a whole half would carry the float just below one half up to 1.
  constexpr float kAlmostHalf = 0x1.fffffep-2F;
  const float peak = extremes.greatest > -extremes.least ? extremes.greatest : extremes.least;
  const float scale = __builtin_fabsf(peak) / 127;
  const float inverse = InverseOrZero(scale);
  WriteUnaligned(ToHalf(scale), block);
  const auto code = [&](Vector<float> values) {
    const Vector<float> scaled = values * inverse;
    return __builtin_convertvector(scaled + WithSignOf(scaled, Splat(kAlmostHalf)),
                                   Vector<int32_t>);
  };
  StoreCodes(x, code, block + 2);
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
