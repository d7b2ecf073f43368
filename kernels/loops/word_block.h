// What a WordLoop trains on: a few input words, each against the same list of target words. That
// makes small matrix products of what would be many dot products.
#pragma once

#include <cstdint>

namespace sluice::internal {

// NOLINTBEGIN(*-avoid-c-arrays): the functions of std::array could be shared between the sets.
struct WordBlock {
  // A slice of each input and of its change takes 12 of AVX2's 16 registers.
  static constexpr int kInputs = 6;
  static constexpr int kPaddedInputs = 8;
  static constexpr int kMostTargets = 64;

  int64_t size;  // Of a row.
  float rate;
  float* inputs[kInputs];  // One that is not needed repeats another, and has no weight.
  int num_targets;
  float* targets[kMostTargets];
  // For each target and input, with score s, the step is rate * (seen - weight * sigmoid(s)). So
  // `seen` counts the pairs of the two, and `weight` those and the times that it is a negative.
  alignas(64) float seen[kMostTargets][kPaddedInputs];
  alignas(64) float weight[kMostTargets][kPaddedInputs];
  const WordBlock* next;  // Its rows are fetched meanwhile. It may be this one.
};
// NOLINTEND(*-avoid-c-arrays)

}  // namespace sluice::internal
