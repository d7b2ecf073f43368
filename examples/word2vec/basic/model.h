// The graph of TensorFlow's word2vec_basic, composed of ordinary ops.
#pragma once

#include <cstdint>

#include "sluice/graph_builder.h"

namespace word2vec {

inline constexpr int64_t kBasicBatchSize = 128;

struct BasicOptions {
  int64_t dimensions = 128;
  int64_t negatives = 64;  // Classes sampled for each batch.
  double learning_rate = 1.0;
  int64_t steps = 100'001;
  uint32_t seed = 1;
};

struct BasicModel {
  sluice::Output inputs;  // int32 [batch]
  sluice::Output labels;  // int32 [batch, 1]
  sluice::Output embeddings;
  sluice::Output loss;
  sluice::Operation train;
};

BasicModel AddBasicModel(const sluice::GraphBuilder& graph, int64_t num_words,
                         const BasicOptions& options);

}  // namespace word2vec
