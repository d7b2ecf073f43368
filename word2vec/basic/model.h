// The graph of TensorFlow's word2vec_basic, composed of ordinary ops.
#pragma once

#include <cstdint>

#include "sluice/graph_builder.h"

namespace sluice::word2vec {

inline constexpr int64_t kBasicBatchSize = 128;

struct BasicOptions {
  int64_t dimensions = 128;
  int64_t negatives = 64;  // Classes sampled for each batch.
  double learning_rate = 1.0;
  int64_t steps = 100'001;
  uint32_t seed = 1;
};

struct BasicModel {
  Output inputs;  // int32 [batch]
  Output labels;  // int32 [batch, 1]
  Output embeddings;
  Output loss;
  Operation train;
};

BasicModel AddBasicModel(const GraphBuilder& graph, int64_t num_words, const BasicOptions& options);

}  // namespace sluice::word2vec
