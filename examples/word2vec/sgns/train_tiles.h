// The arithmetic of skip-gram training, in the widest vectors that the CPU has.
#pragma once

#include <cstdint>

#include <absl/types/span.h>

#include "sluice/kernel.h"
#include "word2vec/sgns/tile.h"

namespace word2vec {

// Rows are whole cache lines, so that no loop has a remainder and no two words share a line.
inline constexpr int64_t kFloatsPerLine = 16;

// A row for each word.
struct Tables {
  float* contexts;
  float* targets;
  int64_t row_size;  // A multiple of kFloatsPerLine.
};

// The logistic loss of one context against one target is ln 2 before training.
struct LossSum {
  double loss = 0;
  int64_t terms = 0;
};

// The loss of each context of `tile` against each of its targets.
LossSum LossOf(const Tables& tables, const Tile& tile);

// Takes a step of gradient descent on the loss of each tile in turn.
void TrainTiles(const Tables& tables, absl::Span<const Tile> tiles, float learning_rate);

// Keeps TrainTiles, in the whole process, to instructions no wider than `widest`.
void LimitInstructions(sluice::InstructionSet widest);

}  // namespace word2vec
