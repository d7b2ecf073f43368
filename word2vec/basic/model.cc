#include "word2vec/basic/model.h"

#include <algorithm>
#include <cmath>

#include "sluice/ops.h"
#include "word2vec/recipe.h"

namespace sluice::word2vec {

BasicModel AddBasicModel(const GraphBuilder& graph, int64_t num_words,
                         const BasicOptions& options) {
  const Output inputs = Placeholder(graph.Named("inputs"), DType::kInt32, {kBasicBatchSize});
  const Output labels = Placeholder(graph.Named("labels"), DType::kInt32, {kBasicBatchSize, 1});

  const Dims table = {num_words, options.dimensions};
  const Output embeddings =
      Variable(graph.Named("embeddings"),
               RandomUniform(graph, table, {.min = -1, .max = 1, .seed = OpSeed(options.seed, 0)}));
  const double stddev = 1 / std::sqrt(options.dimensions);
  const Output weights =
      Variable(graph.Named("nce_weights"),
               TruncatedNormal(graph, table, {.stddev = stddev, .seed = OpSeed(options.seed, 1)}));
  const Output biases = Variable(graph.Named("nce_biases"), Zeros(graph, {num_words}));

  const Output loss = Mean(NceLoss({
      .weights = weights,
      .biases = biases,
      .labels = labels,
      .inputs = EmbeddingLookup(embeddings, inputs),
      .sampler = {.num_sampled = std::min(options.negatives, num_words),
                  .num_classes = num_words,
                  .seed = OpSeed(options.seed, 2)},
  }));
  return {.inputs = inputs,
          .labels = labels,
          .embeddings = embeddings,
          .loss = loss,
          .train = Minimize(loss, GradientDescent{.learning_rate = options.learning_rate})};
}

}  // namespace sluice::word2vec
