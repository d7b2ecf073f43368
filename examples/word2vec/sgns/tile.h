// The unit of work in skip-gram training.
#pragma once

#include <array>
#include <cstdint>

namespace word2vec {

// Context words, each of which is trained against the same target words: a centre word and its
// negatives. Sharing them makes a small matrix product of what would be many dot products. A window
// with more contexts or targets than fit is several tiles.
struct Tile {
  static constexpr int kMaxContexts = 10;
  // A slice of each target and of its update takes 12 of AVX2's 16 registers.
  static constexpr int kTargets = 6;
  static constexpr int kPaddedTargets = 8;

  int32_t num_contexts = 0;
  std::array<int32_t, kMaxContexts> contexts = {};
  std::array<int32_t, kTargets> targets = {};
  // 1 for a target that the contexts were seen with, -1 for a negative, and 0 for one to ignore.
  std::array<float, kPaddedTargets> signs = {};
};

}  // namespace word2vec
