// ggml's block formats. A row of values is stored as a run of blocks, each with its own scales.
#pragma once

#include <array>
#include <cstdint>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

struct BlockFormat {
  // Of a whole number of blocks.
  constexpr int64_t BytesOf(int64_t num_values) const { return num_values / values * bytes; }
  constexpr int64_t ValuesIn(int64_t num_bytes) const { return num_bytes / bytes * values; }

  const char* name;
  int values;  // In a block.
  int bytes;
  uint32_t gguf_type;
};

inline constexpr auto kBlockFormats = std::to_array<BlockFormat>({
    {"bf16", 1, 2, 30},       {"q8_0", 32, 34, 8},     {"q5_1", 32, 24, 7},
    {"q5_0", 32, 22, 6},      {"q4_1", 32, 20, 3},     {"q4_0", 32, 18, 2},
    {"q6_K", 256, 210, 14},   {"q5_K", 256, 176, 13},  {"q4_K", 256, 144, 12},
    {"q3_K", 256, 110, 11},   {"q2_K", 256, 84, 10},   {"iq4_nl", 32, 18, 20},
    {"iq4_xs", 256, 136, 23}, {"iq3_s", 256, 110, 21}, {"iq3_xxs", 256, 98, 18},
    {"iq2_s", 256, 82, 22},   {"iq2_xs", 256, 74, 17}, {"iq2_xxs", 256, 66, 16},
    {"iq1_m", 256, 56, 29},   {"iq1_s", 256, 50, 19},
});

// For code that is compiled for one format. A wrong name does not compile.
consteval size_t IndexOfFormat(absl::string_view name) {
  size_t index = 0;
  while (kBlockFormats.at(index).name != name) ++index;
  return index;
}

// The name may be in any case.
absl::StatusOr<BlockFormat> FindBlockFormat(absl::string_view name);

// The short vectors that the codes of an iq format stand for. They are in grids/.
struct Codebook {
  const int8_t* values;  // [entries, columns]
  int entries;
  int columns;
};

namespace codebooks {
// NOLINTBEGIN(readability-identifier-naming): they are constants.
extern const Codebook kIq1;
extern const Codebook kIq2S;
extern const Codebook kIq2Xs;
extern const Codebook kIq2Xxs;
extern const Codebook kIq3S;
extern const Codebook kIq3Xxs;
extern const Codebook kIq4;
// NOLINTEND(readability-identifier-naming)
}  // namespace codebooks

}  // namespace sluice::internal
