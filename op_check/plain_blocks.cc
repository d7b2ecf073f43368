#include "op_check/plain_blocks.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/tensor/element_types.h"

namespace sluice::internal {
namespace {

float FromHalfBits(int bits) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(static_cast<uint16_t>(bits)));
}

// Value i of a block. It lies in sub-block s of 32 and t of 16, and in group g of 8 and h of 4.
struct Place {
  // The n-bit number that starts `bit` bits into byte `byte`.
  int U(int byte, int bit, int n) const {
    int number = 0;
    for (int k = 0; k < n; ++k)
      number |= ((block[byte + ((bit + k) / 8)] >> ((bit + k) % 8)) & 1) << k;
    return number;
  }
  float H(int byte) const { return FromHalfBits(block[byte] + (256 * block[byte + 1])); }
  int I(int byte) const { return static_cast<int8_t>(block[byte]); }

  // The packings that recur.
  int N(int at) const { return U(at + (i % 16), 4 * (i / 16), 4); }
  int P(int at) const { return U(at + (32 * (i / 128)) + (i % 32), 2 * (s % 4), 2); }
  int Q(int at) const { return U(at + (32 * (i / 64)) + (i % 32), 4 * (s % 2), 4); }
  int B(int at) const { return U(at + (i % 32), s, 1); }

  float WithSixBitScales(int code) const {
    const int scale = s < 4 ? U(4 + s, 0, 6) : U(8 + s, 0, 4) + (16 * U(s, 6, 2));
    const int minimum = s < 4 ? U(8 + s, 0, 6) : U(8 + s, 4, 4) + (16 * U(4 + s, 6, 2));
    return (H(0) * scale * code) - (H(2) * minimum);
  }
  int Entry(const Codebook& codebook, int index) const {
    return codebook.values[(index * codebook.columns) + (i % codebook.columns)];
  }
  int Seven(int byte, int bit) const {
    const unsigned signs = U(byte, bit, 7);
    return static_cast<int>(signs) + (128 * (std::popcount(signs) % 2));
  }
  float Signed(const Codebook& codebook, int index, int signs, int scale, float factor) const {
    return H(0) * ((2 * scale) + 1) * Entry(codebook, index) * factor *
           ((signs >> (i % 8)) % 2 == 1 ? -1 : 1);
  }
  float Shifted(float unit, int index, int shift, int scale) const {
    return unit * ((2 * scale) + 1) *
           (Entry(codebooks::kIq1, index) + (shift == 1 ? -0.125F : 0.125F));
  }

  const uint8_t* block;
  int i;
  int s = i / 32;
  int t = i / 16;
  int g = i / 8;
  int h = i / 4;
};

using PlainDecoder = float (*)(const Place& p);

PlainDecoder DecoderOf(absl::string_view name) {
  using codebooks::kIq2S, codebooks::kIq2Xs, codebooks::kIq2Xxs, codebooks::kIq3S,
      codebooks::kIq3Xxs, codebooks::kIq4;
  // clang-format off
#define SLUICE_VALUE(...) [](const Place& p) -> float { return __VA_ARGS__; }
  static const auto& decoders = *new std::map<absl::string_view, PlainDecoder>{
    {"bf16", SLUICE_VALUE(std::bit_cast<float>(static_cast<uint32_t>(p.U(0, 0, 16)) << 16))},
    {"q4_0", SLUICE_VALUE(p.H(0) * (p.N(2) - 8))},
    {"q4_1", SLUICE_VALUE(p.H(0) * p.N(4) + p.H(2))},
    {"q5_0", SLUICE_VALUE(p.H(0) * (p.N(6) + 16 * p.U(2, p.i, 1) - 16))},
    {"q5_1", SLUICE_VALUE(p.H(0) * (p.N(8) + 16 * p.U(4, p.i, 1)) + p.H(2))},
    {"q8_0", SLUICE_VALUE(p.H(0) * p.I(2 + p.i))},
    {"iq4_nl", SLUICE_VALUE(p.H(0) * p.Entry(kIq4, p.N(2)))},
    {"q2_K", SLUICE_VALUE(p.H(80) * p.U(p.t, 0, 4) * p.P(16) - p.H(82) * p.U(p.t, 4, 4))},
    {"q3_K", SLUICE_VALUE(
        p.H(108) * (p.U(96 + p.t % 8, 4 * (p.t / 8), 4) + 16 * p.U(104 + p.t % 4, 2 * (p.t / 4), 2) - 32) *
        (p.P(32) + 4 * p.B(0) - 4))},
    {"q4_K", SLUICE_VALUE(p.WithSixBitScales(p.Q(16)))},
    {"q5_K", SLUICE_VALUE(p.WithSixBitScales(p.Q(48) + 16 * p.B(16)))},
    {"q6_K", SLUICE_VALUE(
        p.H(208) * p.I(192 + p.t) *
        (p.U(64 * (p.i / 128) + p.i % 64, 4 * (p.i / 64 % 2), 4) + 16 * p.P(128) - 32))},
    {"iq4_xs", SLUICE_VALUE(
        p.H(0) * (p.U(4, 4 * p.s, 4) + 16 * p.U(2, 2 * p.s, 2) - 32) *
        p.Entry(kIq4, p.U(8 + 16 * p.s + p.i % 16, 4 * (p.t % 2), 4)))},
    {"iq2_xxs", SLUICE_VALUE(p.Signed(
        kIq2Xxs, p.U(2 + 8 * p.s + p.g % 4, 0, 8), p.Seven(6 + 8 * p.s, 7 * (p.g % 4)),
        p.U(9 + 8 * p.s, 4, 4), 0.125F))},
    {"iq2_xs", SLUICE_VALUE(p.Signed(
        kIq2Xs, p.U(2 + 2 * p.g, 0, 9), p.Seven(2 + 2 * p.g, 9), p.U(66, 4 * p.t, 4), 0.125F))},
    {"iq2_s", SLUICE_VALUE(p.Signed(
        kIq2S, p.U(2 + p.g, 0, 8) + 256 * p.U(66, 2 * p.g, 2), p.U(34 + p.g, 0, 8),
        p.U(74, 4 * p.t, 4), 0.125F))},
    {"iq3_xxs", SLUICE_VALUE(p.Signed(
        kIq3Xxs, p.U(2 + p.h, 0, 8), p.Seven(66 + 4 * p.s, 7 * (p.g % 4)), p.U(69 + 4 * p.s, 4, 4),
        0.25F))},
    {"iq3_s", SLUICE_VALUE(p.Signed(
        kIq3S, p.U(2 + p.h, 0, 8) + 256 * p.U(66, p.h, 1), p.U(74 + p.g, 0, 8),
        p.U(106, 4 * p.s, 4), 1))},
    {"iq1_s", SLUICE_VALUE(p.Shifted(
        p.H(0), p.U(2 + p.g, 0, 8) + 256 * p.U(34 + 2 * p.s, 3 * (p.g % 4), 3),
        p.U(34 + 2 * p.s, 15, 1), p.U(34 + 2 * p.s, 12, 3)))},
    {"iq1_m", SLUICE_VALUE(p.Shifted(
        FromHalfBits(p.U(49, 4, 4) + 16 * p.U(51, 4, 4) + 256 * p.U(53, 4, 4) + 4096 * p.U(55, 4, 4)),
        p.U(p.g, 0, 8) + 256 * p.U(32, 4 * p.g, 3), p.U(32, 4 * p.g + 3, 1),
        p.U(48 + 2 * (p.t / 4), 3 * (p.t % 4), 3)))},
  };
#undef SLUICE_VALUE
  // clang-format on
  return decoders.at(name);
}

void AppendBits(uint32_t bits, int num_bytes, std::vector<uint8_t>& bytes) {
  for (int k = 0; k < num_bytes; ++k) bytes.push_back(bits >> (8 * k));
}

// For "qB_0" and "qB_1", of B bits. The second has a minimum.
void AppendBlockOf32(absl::string_view name, absl::Span<const float> x,
                     std::vector<uint8_t>& bytes) {
  const int levels = 1 << (name[1] - '0');
  const bool has_minimum = name[3] == '1';
  const float least = std::ranges::min(x);
  const float peak = std::ranges::max(x, {}, [](float v) { return std::abs(v); }) + 0.0F;
  float d = has_minimum ? (std::ranges::max(x) - least) / (levels - 1) : peak / (-0.5F * levels);
  if (levels == 256) d = std::abs(peak) / 127;
  const float r = d == 0 ? 0 : 1 / d;
  AppendBits(Eigen::numext::bit_cast<uint16_t>(Eigen::half(d)), 2, bytes);
  if (levels == 256) {
    for (const float v : x) bytes.push_back(std::lround(v * r));
    return;
  }
  if (has_minimum) AppendBits(Eigen::numext::bit_cast<uint16_t>(Eigen::half(least)), 2, bytes);
  std::vector<uint32_t> q;
  uint32_t fifth_bits = 0;
  for (const float v : x) {
    const float level = has_minimum ? ((v - least) * r) + 0.5F : (v * r) + (0.5F * (levels + 1));
    q.push_back(std::min(static_cast<int>(level), levels - 1));
    fifth_bits |= q.back() / 16 << (q.size() - 1);
  }
  if (levels == 32) AppendBits(fifth_bits, 4, bytes);
  for (int i = 0; i < 16; ++i) bytes.push_back((q[i] % 16) + (16 * (q[i + 16] % 16)));
}

}  // namespace

std::vector<float> DecodePlainly(const BlockFormat& format, absl::Span<const uint8_t> blocks) {
  const PlainDecoder decode = DecoderOf(format.name);
  std::vector<float> values;
  for (; !blocks.empty(); blocks.remove_prefix(format.bytes)) {
    for (int i = 0; i < format.values; ++i) values.push_back(decode({blocks.data(), i}));
  }
  return values;
}

std::optional<std::vector<uint8_t>> EncodePlainly(const BlockFormat& format,
                                                  absl::Span<const float> values) {
  if (format.values > 32 || format.name[0] == 'i') return std::nullopt;
  std::vector<uint8_t> bytes;
  for (; !values.empty(); values.remove_prefix(format.values)) {
    if (format.values == 1) {
      AppendBits(Eigen::numext::bit_cast<uint16_t>(Eigen::bfloat16(values.front())), 2, bytes);
    } else {
      AppendBlockOf32(format.name, values.first(32), bytes);
    }
  }
  return bytes;
}

// Of llama.cpp's build 6441, without importance weights.
double ErrorOfGgml(const BlockFormat& format) {
  static const auto& errors = *new std::map<absl::string_view, double>{
      {"q2_K", 0.2959},    {"q3_K", 0.1474},    {"q4_K", 0.0697},   {"q5_K", 0.0355},
      {"q6_K", 0.0176},    {"iq2_xxs", 0.3418}, {"iq2_xs", 0.2957}, {"iq2_s", 0.2663},
      {"iq3_xxs", 0.2142}, {"iq3_s", 0.1653},   {"iq1_s", 0.4821},  {"iq1_m", 0.5686},
      {"iq4_nl", 0.0755},  {"iq4_xs", 0.0761}};
  return errors.at(format.name);
}

}  // namespace sluice::internal
