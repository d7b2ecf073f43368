// Searching for the scales and codes that bring a block closest to its values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "storage/blocks/format.h"

namespace sluice::internal {

// What a search finds. The scale of a sub-block is `unit` times a small number, which has a code.
struct BlockCodes {
  uint16_t unit = 0;  // These two are IEEE halves.
  uint16_t unit_of_minimums = 0;
  std::array<uint16_t, 16> scales = {};
  std::array<uint16_t, 16> minimums = {};
  std::array<uint16_t, 256> codes = {};  // Of each value, or of each group in a codebook.
  std::array<uint16_t, 32> signs = {};   // For each 8 values: their sign bits, or the shift bit.
};

struct ScaleRules {
  int sub_blocks;
  int sub_block_size;
  // The code k stands for first_multiple + k * multiple_step units.
  int codes;
  int first_multiple;
  int multiple_step;
  // The scales that are tried put a sub-block's peak at levels from one of these to the other.
  float least_reach;
  float greatest_reach;
};

// Each search gives nothing if the unit is too large for a half.

// For levels from -levels / 2 to levels / 2 - 1.
std::optional<BlockCodes> SearchEvenLevels(const float* x, const ScaleRules& rules, int levels);
std::optional<BlockCodes> SearchIq4Levels(const float* x, const ScaleRules& rules);
// For 256 values, on levels from 0 to levels - 1, less a minimum. Both scales have `scale_codes`.
template <int kSubBlockSize>
std::optional<BlockCodes> SearchWithMinimums(const float* x, int levels, int scale_codes);

class CodebookSearch {
 public:
  enum class Signs : uint8_t {
    kEight,
    kSeven,             // An even number of each 8 are negative.
    kShiftPerGroup,     // There are none, but an entry is shifted up or down by 1/8,
    kShiftPerSubBlock,  // or all those of a sub-block are.
  };

  // The entries are multiplied by `factor`.
  CodebookSearch(const Codebook& codebook, float factor, Signs signs, const ScaleRules& rules);

  std::optional<BlockCodes> operator()(const float* x) const;

 private:
  struct Candidate {
    float norm;  // Squared.
    float dot;   // With the group.
    int index;
  };
  // The entries from the shortest to the longest.
  struct SortedEntries {
    std::vector<Candidate> entries;
    std::vector<float> columns;  // [columns, entries]
  };

  static std::vector<Candidate> Shortlist(const SortedEntries& sorted, const float* group);

  int columns_;
  Signs signs_;
  ScaleRules rules_;
  std::vector<SortedEntries> shifts_;  // Up and down, or one that is not shifted.
};

}  // namespace sluice::internal
