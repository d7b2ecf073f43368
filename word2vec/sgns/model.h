// The graph of the fast recipe.
#pragma once

#include <cstdint>
#include <vector>

#include "sluice/cluster.h"
#include "sluice/graph_builder.h"
#include "word2vec/sgns/row_exchange.h"
#include "word2vec/sgns/window_op.h"

namespace sluice::word2vec {

struct SgnsOptions {
  int64_t dimensions = 128;
  SamplingOptions sampling = {};
  Loss loss = Loss::kNegativeSampling;
  double learning_rate = 0.025;  // At the start. It falls in a straight line to nearly 0.
  int64_t epochs = 5;
  uint32_t seed = 1;
  NGrams ngrams = {};  // With no buckets, a job chooses how many.
};

struct SgnsModel {
  Output text;
  Output position;  // int64: how many words of all epochs come before the text.
  Output loss;      // Fetching it trains.
  Output contexts;  // The variables.
  Output targets;
  Output vectors;  // The contexts without their padding.

  // The rest is only there in a cluster.
  Output vote;      // int32: this task's, on whatever the tasks must decide together.
  Output votes;     // The sum of those.
  Output rows_due;  // int32 [2]: first and end of the rows to merge, the most used first.
  std::vector<RowExchange> exchanges;  // One for each variable.
};

// With a cluster, each task trains on its own text, and then they merge what they have changed.
SgnsModel AddSgnsModel(const GraphBuilder& graph, const std::vector<int64_t>& counts,
                       const SubwordRows& rows, int64_t text_size, const SgnsOptions& options,
                       const Cluster* cluster);

// What the model and a copy of its vectors take, on each task.
double BytesNeeded(int64_t num_words, const SgnsOptions& options, int num_tasks);

}  // namespace sluice::word2vec
