// Products of bytes, for weights that are stored as q8_0. Each block of 32 is summed exactly, in
// integers, and only then scaled.
#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "kernels/loops/isa/epilogue.h"
#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

using Quads = Vector<int32_t>;  // Four bytes in each lane.
using Pairs = Vector<int16_t>;

// Each sum takes two registers: that of its block, and that of all blocks so far.
constexpr int kByteTileRows = kVectorBytes == 64 ? 6 : 3;
constexpr int kByteTileVectors = 2;
constexpr int64_t kPanelWidth = kByteTileVectors * kLanes<float>;
constexpr int kQuadsPerBlock = kValuesPerByteBlock / 4;

// In each lane, the sum of the products of the two halves.
Quads MultiplyPairs(Pairs a, Pairs b) {
#ifdef __AVX512F__
  return reinterpret_cast<Quads>(
      _mm512_madd_epi16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(__AVX2__)
  return reinterpret_cast<Quads>(
      _mm256_madd_epi16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(__SSE2__)
  return reinterpret_cast<Quads>(
      _mm_madd_epi16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#else
  const auto x = reinterpret_cast<Quads>(a);
  const auto y = reinterpret_cast<Quads>(b);
  return ((x << 16 >> 16) * (y << 16 >> 16)) + ((x >> 16) * (y >> 16));
#endif
}

// A row's codes span this many steps. VNNI takes them without a sign. Otherwise they lie around
// zero, and each has an opposite.
constexpr int kCodeSteps = 254;
template <bool kHasVnni>
constexpr int kLeastCode = kHasVnni ? 0 : -kCodeSteps / 2;

// Adds the four products of each lane, of a row's codes and of signed weights.
template <bool kHasVnni>
Quads AddQuads(Quads sums, Quads a, Quads b) {
  if constexpr (kHasVnni) {
    // An intrinsic would need this file compiled for yet another instruction set.
    asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));  // NOLINT(portability-no-assembler)
    return sums;
  } else {
#if defined(__AVX2__) && !defined(__AVX512F__)
    // With the weights' signs moved to the codes, the sum of two products fits in 16 bits.
    const auto weights = reinterpret_cast<__m256i>(b);
    const __m256i pairs = _mm256_maddubs_epi16(
        _mm256_abs_epi8(weights), _mm256_sign_epi8(reinterpret_cast<__m256i>(a), weights));
    return sums + MultiplyPairs(reinterpret_cast<Pairs>(pairs), Splat(int16_t{1}));
#else
    const auto x = reinterpret_cast<Pairs>(a);
    const auto y = reinterpret_cast<Pairs>(b);
    return sums + MultiplyPairs(x << 8 >> 8, y << 8 >> 8) + MultiplyPairs(x >> 8, y >> 8);
#endif
  }
}

template <bool kHasVnni, int kRows>
[[gnu::flatten]] void MultiplyByteTile(const ByteProduct& p, int64_t first_row) {
  const int64_t quads_per_row = p.blocks * kQuadsPerBlock;
  const int32_t* a = p.a + (first_row * quads_per_row);
  const int32_t* b = p.b;
  Several<Several<Vector<float>, kRows>, kByteTileVectors> sums = {};
  for (int64_t block = 0; block < p.blocks; ++block) {
    Several<Several<Quads, kRows>, kByteTileVectors> of_block = {};
#pragma GCC unroll 2
    for (int quad = 0; quad < kQuadsPerBlock; ++quad, ++a, b += kPanelWidth) {
      Several<Quads, kByteTileVectors> weights;
      Unrolled<kByteTileVectors>([&](int j) { weights[j] = Load(b + (j * kLanes<float>)); });
      Unrolled<kRows>([&](int i) {
        const Quads codes = Splat(a[i * quads_per_row]);
        Unrolled<kByteTileVectors>(
            [&](int j) { of_block[j][i] = AddQuads<kHasVnni>(of_block[j][i], codes, weights[j]); });
      });
    }
    Unrolled<kByteTileVectors>([&](int j) {
      const auto scales = reinterpret_cast<Vector<float>>(Load(b + (j * kLanes<float>)));
      Unrolled<kRows>([&](int i) {
        sums[j][i] += scales * __builtin_convertvector(of_block[j][i], Vector<float>);
      });
    });
    b += kPanelWidth;
  }

  const RowCoding* const codings = p.codings + first_row;
  Unrolled<kByteTileVectors>([&](int j) {
    const int64_t column = j * kLanes<float>;
    if (column >= p.columns) return;
    const auto totals = reinterpret_cast<Vector<float>>(Load(b + column));
    Unrolled<kRows>(
        [&](int i) { sums[j][i] = (sums[j][i] - (codings[i].zero * totals)) * codings[i].step; });
    Finish<float, kRows>(
        sums[j], p.epilogue, FirstLanes<float>(Least(kLanes<float>, p.columns - column)), column,
        p.result, [&](int i) { return ((first_row + i) * p.result_stride) + column; });
  });
}

template <bool kHasVnni, int kRows = kByteTileRows>
void MultiplyByteTiles(const ByteProduct& p, int64_t row) {
  for (; p.rows - row >= kRows; row += kRows) MultiplyByteTile<kHasVnni, kRows>(p, row);
  if constexpr (kRows > 1) MultiplyByteTiles<kHasVnni, (kRows + 1) / 2>(p, row);
}

template <int kLeast>
[[gnu::flatten]] RowCoding EncodeRow(const float* x, int64_t count, int32_t* codes) {
  Vector<float> least = {};
  Vector<float> greatest = {};
  Vector<float> doubts = {};  // NaN if any value is not finite.
  ForEachVector<float>(count, [&](int64_t i, const auto& lanes) {
    least = Lesser()(least, lanes.Load(x + i));
    greatest = Greater()(greatest, lanes.Load(x + i));
    doubts += lanes.Load(x + i) * 0;
  });
  const float low = FoldHalves<float, Lesser>(least) / kCodeSteps;
  const float step =
      (FoldHalves<float, Greater>(greatest) / kCodeSteps) - low + SumOfLanes<float>(doubts);
  const float inverse = step > 1e-37F ? 1 / step : 0;
  // Zero has a code of its own, so that it stays exact.
  const float zero = __builtin_rintf(inverse > 0 ? -low * kCodeSteps * inverse : 0);
  ForEachVector<float>(count, [&](int64_t i, const auto& lanes) {
    const Vector<float> code =
        Lesser()((lanes.Load(x + i) * inverse) + (zero + 0.5F), Splat(float{kCodeSteps}));
    const auto bytes =
        __builtin_convertvector(__builtin_convertvector(code, Quads) + kLeast, Bytes<float>);
    std::memcpy(reinterpret_cast<uint8_t*>(codes) + i, &bytes, sizeof(bytes));
  });
  return {.step = step, .zero = zero + kLeast};
}

template <bool kHasVnni>
constexpr BytePanelLoop kBytePanelLoop = {
    .encode = EncodeRow<kLeastCode<kHasVnni>>,
    .multiply = [](const ByteProduct& p) { MultiplyByteTiles<kHasVnni>(p, 0); },
    .width = kPanelWidth,
    .tile_rows = kByteTileRows};

}  // namespace

void ListBytePanelLoops(LoopSink& sink) {
#ifdef __AVX512F__
  if (__builtin_cpu_supports("avx512vnni")) {
    sink.Add("q8_0", DType::kUInt8, kBytePanelLoop<true>);
    return;
  }
#endif
  sink.Add("q8_0", DType::kUInt8, kBytePanelLoop<false>);
}

}  // namespace sluice::internal::SLUICE_ISA
