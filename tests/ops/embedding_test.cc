#include <cmath>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

TEST(EmbeddingLookup, FindsEachRowUnderEitherSharding) {
  const GraphBuilder graph;
  const auto shard = [&](absl::Span<const float> rows) {
    return Const(graph, Floats({std::ssize(rows), 1}, rows));
  };
  const Output ids = Const(graph, Ints({2, 4}, {6, 0, 3, 3, 1, 2, 4, 5}));
  for (const Table& table :
       {Table(shard({0, 1, 2, 3, 4, 5, 6})),
        Table({shard({0, 3, 6}), shard({1, 4}), shard({2, 5})}, Sharding::kMod),
        Table({shard({0, 1, 2}), shard({3, 4}), shard({5, 6})}, Sharding::kDiv)}) {
    EXPECT_THAT(Evaluate(EmbeddingLookup(table, ids)),
                Gives(Floats({2, 4, 1}, {6, 0, 3, 3, 1, 2, 4, 5})));
  }
}

TEST(EmbeddingLookup, PassesGradientsToEachShard) {
  const auto lookup = [](absl::Span<const Output> xs) {
    return EmbeddingLookup(Table({xs[0], xs[1]}, Sharding::kDiv), xs[2]);
  };
  EXPECT_TRUE(GradientIsCorrect(
      lookup, {Random<double>({3, 2}), Random<double>({2, 2}), IntVector({4, 0, 4, 2})}));
}

// One example of class 0, against the sampled classes 0 and 2. Their logits are 1 and 3, and each
// class is expected half a time.
SampledLossArguments OneExample(const Output& weights, const Output& biases, const Output& input) {
  const GraphBuilder graph = input.graph();
  return {.weights = weights,
          .biases = biases,
          .labels = Const(graph, Ints({1, 1}, {0})),
          .inputs = input,
          .candidates = Candidates{Const(graph, Tensor::Vector<int64_t>({0, 2})),
                                   Const(graph, Floats({1, 1}, {0.5})),
                                   Const(graph, Floats({2}, {0.5, 0.5}))}};
}

SampledLossArguments OneExample(const GraphBuilder& graph) {
  return OneExample(Const(graph, Floats({3, 1}, {0.5, 9, 1})), Const(graph, Floats({3}, {0, 9, 1})),
                    Const(graph, Floats({1, 1}, {2})));
}

TEST(NceLoss, IsTheLogisticLossOfCorrectedLogits) {
  const auto softplus = [](float x) { return std::log1p(std::exp(x)); };
  const float shift = std::log(2.0F);
  const float without_hit = softplus(-1 - shift) + softplus(3 + shift);
  SampledLossArguments arguments = OneExample(GraphBuilder());
  EXPECT_THAT(Evaluate(NceLoss(arguments)),
              GivesNear(Floats({1}, {without_hit + softplus(1 + shift)})));
  arguments.remove_accidental_hits = true;
  EXPECT_THAT(Evaluate(NceLoss(arguments)), GivesNear(Floats({1}, {without_hit})));
}

TEST(SampledSoftmaxLoss, LeavesOutAccidentalHits) {
  EXPECT_THAT(Evaluate(SampledSoftmaxLoss(OneExample(GraphBuilder()))),
              GivesNear(Floats({1}, {std::log1p(std::exp(2.0F))})));
}

TEST(SampledLosses, HaveCorrectGradients) {
  for (const auto loss : {NceLoss, SampledSoftmaxLoss}) {
    EXPECT_TRUE(GradientIsCorrect(
        [&](absl::Span<const Output> xs) { return loss(OneExample(xs[0], xs[1], xs[2])); },
        {Random<double>({3, 2}), Random<double>({3}), Random<double>({1, 2})}));
  }
}

TEST(NceLoss, NeedsToKnowHowManyLabelsAnExampleHas) {
  const GraphBuilder graph;
  SampledLossArguments arguments = OneExample(graph);
  arguments.labels = Placeholder(graph, DType::kInt64, {1});
  NceLoss(arguments);
  EXPECT_THAT(graph.status(), FailsWith("must be [batch, num_true]"));
}

}  // namespace
}  // namespace sluice::testing
