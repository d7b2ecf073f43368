// The arithmetic of training, in the widest vectors that the CPU has.
#pragma once

#include <cstdint>

#include <absl/types/span.h>

#include "sluice/kernel.h"
#include "word2vec/sgns/tile.h"

namespace word2vec {

// Rows are whole cache lines, so that no loop has a remainder and no two words share a line.
inline constexpr int64_t kFloatsPerLine = 16;

struct Tables {
  float* contexts;
  float* targets;
  int64_t row_size;  // A multiple of kFloatsPerLine.
};

// A score is the dot product of a context and a target, plus the target's correction if any.
struct Objective {
  bool is_softmax =
      false;  // Over the targets of a context. Otherwise each pair has a logistic loss.
  absl::Span<const float> corrections = {};
};

struct LossSum {
  double loss = 0;
  int64_t terms = 0;
};

// Takes a step of gradient descent for each window in turn. Returns the loss of the first, as it
// was.
LossSum TrainTiles(const Tables& tables, const Tiles& work, const Objective& objective,
                   float learning_rate);

// Keeps TrainTiles, in the whole process, to instructions no wider than `widest`.
void LimitInstructions(sluice::InstructionSet widest);

}  // namespace word2vec
