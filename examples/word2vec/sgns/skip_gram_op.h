// A custom op that samples, differentiates and updates in one pass over a stretch of text.
#pragma once

#include <cstdint>
#include <vector>

#include "sluice/graph_builder.h"
#include "word2vec/sgns/tile_sampler.h"

namespace word2vec {

struct SkipGramArguments {
  // Reference variables of one shape, [words, a multiple of kFloatsPerLine]. All threads update
  // them without a lock.
  sluice::Output contexts;
  sluice::Output targets;
  sluice::Output text;            // int32 [length]: word ids and kLineEnd.
  sluice::Output learning_rates;  // float32 [2]: at the start of the text, and at its end.
  std::vector<int64_t> counts;    // How often each word occurs in the whole corpus.
  SamplingOptions sampling = {};
  int64_t seed = 0;
};

// Trains on the text once. Gives the mean logistic loss of a sample of its pairs, each taken before
// it was trained on, or 0 if it has none.
sluice::Output TrainSkipGram(const SkipGramArguments& arguments);

}  // namespace word2vec
