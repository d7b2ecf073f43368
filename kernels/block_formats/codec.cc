// Where each format that needs a search keeps what the search has found.
#include "kernels/block_formats/codec.h"

#include <cmath>
#include <cstring>

#include "kernels/block_formats/search.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {
namespace {

using Signs = CodebookSearch::Signs;

// Puts the lowest `width` bits of `value` in zeroed memory, from `bit` bits after `at` on.
void PutBits(uint8_t* at, int bit, int width, unsigned value) {
  unsigned bits = (value & ((1U << width) - 1)) << (bit % 8);
  for (at += bit / 8; bits != 0; bits >>= 8) *at++ |= bits;
}

// Puts `width` bits of each code, from bit `place` on, in planes of `span` bytes.
void PutPlanes(uint8_t* __restrict at, const uint16_t* codes, int count, int span, int width,
               int place = 0) {
  for (int bit = 0; count > 0; count -= span, codes += span, bit += width) {
    uint8_t* const plane = at + (span * (bit / 8));
    for (int i = 0; i < span; ++i)
      plane[i] |= ((codes[i] >> place) & ((1 << width) - 1)) << (bit % 8);
  }
}

// Puts `width` bits of each code, from bit `place` on, `stride` bits apart.
void PutEach(uint8_t* at, const uint16_t* codes, int count, int stride, int width, int place = 0) {
  for (int i = 0; i < count; ++i) PutBits(at, i * stride, width, codes[i] >> place);
}

void PackQ2K(const BlockCodes& found, uint8_t* b) {
  for (int t = 0; t < 16; ++t) b[t] = found.scales[t] | (found.minimums[t] << 4);
  PutPlanes(b + 16, found.codes.data(), 256, 32, 2);
  PutBits(b + 80, 0, 16, found.unit);
  PutBits(b + 82, 0, 16, found.unit_of_minimums);
}

void PackQ3K(const BlockCodes& found, uint8_t* b) {
  PutPlanes(b, found.codes.data(), 256, 32, 1, 2);
  PutPlanes(b + 32, found.codes.data(), 256, 32, 2);
  PutPlanes(b + 96, found.scales.data(), 16, 8, 4);
  PutPlanes(b + 104, found.scales.data(), 16, 4, 2, 4);
  PutBits(b + 108, 0, 16, found.unit);
}

void PackSixBitScales(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutBits(b + 2, 0, 16, found.unit_of_minimums);
  for (int s = 0; s < 4; ++s) {
    b[4 + s] = found.scales[s] | (found.scales[4 + s] >> 4 << 6);
    b[8 + s] = found.minimums[s] | (found.minimums[4 + s] >> 4 << 6);
    b[12 + s] = (found.scales[4 + s] & 15) | (found.minimums[4 + s] << 4);
  }
}

void PackQ4K(const BlockCodes& found, uint8_t* b) {
  PackSixBitScales(found, b);
  PutPlanes(b + 16, found.codes.data(), 256, 32, 4);
}

void PackQ5K(const BlockCodes& found, uint8_t* b) {
  PackSixBitScales(found, b);
  PutPlanes(b + 16, found.codes.data(), 256, 32, 1, 4);
  PutPlanes(b + 48, found.codes.data(), 256, 32, 4);
}

void PackQ6K(const BlockCodes& found, uint8_t* b) {
  PutPlanes(b, found.codes.data(), 256, 64, 4);
  PutPlanes(b + 128, found.codes.data(), 256, 32, 2, 4);
  for (int t = 0; t < 16; ++t) b[192 + t] = found.scales[t] - 128;
  PutBits(b + 208, 0, 16, found.unit);
}

void PackIq4Nl(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutPlanes(b + 2, found.codes.data(), 32, 16, 4);
}

void PackIq4Xs(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutEach(b + 2, found.scales.data(), 8, 2, 2, 4);
  PutEach(b + 4, found.scales.data(), 8, 4, 4);
  PutPlanes(b + 8, found.codes.data(), 256, 16, 4);
}

// The word that ends a sub-block of the xxs formats.
void PutSignsAndScale(uint8_t* at, const BlockCodes& found, int s) {
  PutEach(at, &found.signs[4 * s], 4, 7, 7);
  PutBits(at, 28, 4, found.scales[s]);
}

void PackIq2Xxs(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  for (int s = 0; s < 8; ++s) {
    PutEach(b + 2 + (8 * s), &found.codes[4 * s], 4, 8, 8);
    PutSignsAndScale(b + 6 + (8 * s), found, s);
  }
}

void PackIq2Xs(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  for (int g = 0; g < 32; ++g) PutBits(b + 2, 16 * g, 16, found.codes[g] | (found.signs[g] << 9));
  PutEach(b + 66, found.scales.data(), 16, 4, 4);
}

void PackIq2S(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutEach(b + 2, found.codes.data(), 32, 8, 8);
  PutEach(b + 34, found.signs.data(), 32, 8, 8);
  PutEach(b + 66, found.codes.data(), 32, 2, 2, 8);
  PutEach(b + 74, found.scales.data(), 16, 4, 4);
}

void PackIq3Xxs(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutEach(b + 2, found.codes.data(), 64, 8, 8);
  for (int s = 0; s < 8; ++s) PutSignsAndScale(b + 66 + (4 * s), found, s);
}

void PackIq3S(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutEach(b + 2, found.codes.data(), 64, 8, 8);
  PutEach(b + 66, found.codes.data(), 64, 1, 1, 8);
  PutEach(b + 74, found.signs.data(), 32, 8, 8);
  PutEach(b + 106, found.scales.data(), 8, 4, 4);
}

void PackIq1S(const BlockCodes& found, uint8_t* b) {
  PutBits(b, 0, 16, found.unit);
  PutEach(b + 2, found.codes.data(), 32, 8, 8);
  for (int s = 0; s < 8; ++s) {
    PutEach(b + 34 + (2 * s), &found.codes[4 * s], 4, 3, 3, 8);
    PutBits(b + 34 + (2 * s), 12, 4, found.scales[s] | (found.signs[4 * s] << 3));
  }
}

void PackIq1M(const BlockCodes& found, uint8_t* b) {
  PutEach(b, found.codes.data(), 32, 8, 8);
  for (int g = 0; g < 32; ++g) {
    PutBits(b + 32, 4 * g, 4, (found.codes[g] >> 8) | (found.signs[g] << 3));
  }
  for (int word = 0; word < 4; ++word) {
    PutEach(b + 48 + (2 * word), &found.scales[4 * word], 4, 3, 3);
    PutBits(b + 48 + (2 * word), 12, 4, found.unit >> (4 * word));
  }
}

struct SearchedFormat {
  absl::string_view name;
  std::function<std::optional<BlockCodes>(const float*)> search;
  void (*pack)(const BlockCodes& found, uint8_t* zeroed_block);
};

std::vector<SearchedFormat> ListSearchedFormats() {
  // Their scales are the odd multiples of the unit.
  const auto in_codebook = [](const Codebook& codebook, float factor, Signs signs, int size,
                              int codes, float least_reach, float greatest_reach) {
    return CodebookSearch(codebook, factor, signs,
                          {256 / size, size, codes, 1, 2, least_reach, greatest_reach});
  };
  using codebooks::kIq1;
  // clang-format off
  return {
      {"q2_K", [](const float* x) { return SearchWithMinimums<16>(x, 4, 16); }, PackQ2K},
      {"q4_K", [](const float* x) { return SearchWithMinimums<32>(x, 16, 64); }, PackQ4K},
      {"q5_K", [](const float* x) { return SearchWithMinimums<32>(x, 32, 64); }, PackQ5K},
      {"q3_K", [](const float* x) { return SearchEvenLevels(x, {16, 16, 64, -32, 1, -2.8F, -5.2F}, 8); }, PackQ3K},
      {"q6_K", [](const float* x) { return SearchEvenLevels(x, {16, 16, 256, -128, 1, -29.1F, -32.7F}, 64); }, PackQ6K},
      {"iq4_nl", [](const float* x) { return SearchIq4Levels(x, {1, 32, 1, 1, 1, -103, -151}); }, PackIq4Nl},
      {"iq4_xs", [](const float* x) { return SearchIq4Levels(x, {8, 32, 64, -32, 1, -103, -151}); }, PackIq4Xs},
      {"iq3_s",   in_codebook(codebooks::kIq3S,   1,      Signs::kEight, 32, 16, 9, 21), PackIq3S},
      {"iq3_xxs", in_codebook(codebooks::kIq3Xxs, 0.25F,  Signs::kSeven, 32, 16, 9, 21), PackIq3Xxs},
      {"iq2_s",   in_codebook(codebooks::kIq2S,   0.125F, Signs::kEight, 16, 16, 1, 8.5F), PackIq2S},
      {"iq2_xs",  in_codebook(codebooks::kIq2Xs,  0.125F, Signs::kSeven, 16, 16, 1, 8.5F), PackIq2Xs},
      {"iq2_xxs", in_codebook(codebooks::kIq2Xxs, 0.125F, Signs::kSeven, 32, 16, 1, 8.5F), PackIq2Xxs},
      {"iq1_m",   in_codebook(kIq1, 1, Signs::kShiftPerGroup,    16, 8, 0.8F, 3.2F), PackIq1M},
      {"iq1_s",   in_codebook(kIq1, 1, Signs::kShiftPerSubBlock, 32, 8, 0.8F, 3.2F), PackIq1S},
  };
  // clang-format on
}

const SearchedFormat& SearchFor(const BlockFormat& format) {
  static const auto& formats = *new std::vector(ListSearchedFormats());
  return *std::ranges::find(formats, format.name, &SearchedFormat::name);
}

}  // namespace

absl::StatusOr<Codec> Codec::For(DType dtype, const Attrs& attrs) {
  if (dtype == DType::kUInt8) {
    SLUICE_ASSIGN_OR_RETURN(const BlockFormat format,
                            FindBlockFormat(attrs.get<std::string>("format")));
    return Codec(format, FindLoop<CodecLoop>(format.name, dtype));
  }
  const BlockFormat plain = {"", 1, static_cast<int>(DTypeSize(dtype)), 0};
  if (IsNarrowFloat(dtype)) return Codec(plain, FindLoop<CodecLoop>("Cast", dtype));
  const auto copy = [](auto* from, auto* to, int64_t count) {
    CopyElements(DType::kFloat, from, to, count);
  };
  return Codec(plain, {copy, copy});
}

void Codec::Encode(const float* values, void* stored, int64_t count) const {
  if (loop_.encode != nullptr) {
    loop_.encode(values, stored, count);
    return;
  }
  const SearchedFormat& searched = SearchFor(format_);
  // No format reaches this far, and below it no sum of squares overflows.
  const auto is_in_reach = [](float x) { return std::abs(x) < 0x1p40F; };
  auto* block = static_cast<uint8_t*>(stored);
  for (; count > 0; count -= format_.values, values += format_.values, block += format_.bytes) {
    const std::optional<BlockCodes> found =
        std::all_of(values, values + format_.values, is_in_reach) ? searched.search(values)
                                                                  : std::nullopt;
    std::memset(block, found ? 0 : 0xFF, format_.bytes);  // With all bits set, the unit is NaN.
    if (found) searched.pack(*found, block);
  }
}

}  // namespace sluice::internal
