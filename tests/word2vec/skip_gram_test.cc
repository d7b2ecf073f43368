#include <cmath>
#include <numbers>
#include <numeric>

#include "tests/test_kit.h"
#include "word2vec/sgns/skip_gram_op.h"
#include "word2vec/sgns/train_tiles.h"

namespace sluice::testing {
namespace {

using word2vec::Tables;
using word2vec::Tile;

constexpr Dim kRowSize = 48;

// Word 2 is a target twice, and word 4 is ignored.
constexpr Tile kTile = {.num_contexts = 3,
                        .contexts = {5, 0, 3},
                        .targets = {1, 2, 0, 2, 4, 5},
                        .signs = {1, -1, -1, -1, 0, -1}};

// `both` is [2, words, kRowSize].
Tables TablesIn(Tensor& both) {
  float* const data = both.mutable_values<float>().data();
  return {.contexts = data, .targets = data + (both.size() / 2), .row_size = kRowSize};
}

Tensor PlainStep(Tensor before, const Tile& tile, double rate) {
  Tensor after = before;
  const Tables to = TablesIn(after);
  const Tables from = TablesIn(before);
  for (int c = 0; c < tile.num_contexts; ++c) {
    for (int t = 0; t < Tile::kTargets; ++t) {
      if (tile.signs[t] == 0) continue;
      const Dim x = tile.contexts[c] * kRowSize;
      const Dim y = tile.targets[t] * kRowSize;
      const double dot = std::inner_product(from.contexts + x, from.contexts + x + kRowSize,
                                            from.targets + y, 0.0);
      const double step = rate * ((tile.signs[t] > 0 ? 1 : 0) - (1 / (1 + std::exp(-dot))));
      for (Dim i = 0; i < kRowSize; ++i) {
        to.contexts[x + i] += static_cast<float>(step * from.targets[y + i]);
        to.targets[y + i] += static_cast<float>(step * from.contexts[x + i]);
      }
    }
  }
  return after;
}

TEST(TrainTiles, MatchesAPlainLoopWithEachInstructionSet) {
  using enum InstructionSet;
  for (const InstructionSet set : {kBaseline, kAvx2, kAvx512}) {
    word2vec::LimitInstructions(set);
    // The larger scale drives the sigmoid into both of its tails.
    for (const double scale : {0.5, 20.0}) {
      Tensor tables = Random<float>({2, 6, kRowSize}, -scale, scale);
      const Tensor expected = PlainStep(PlainStep(tables, kTile, 0.1), kTile, 0.1);
      TrainTiles(TablesIn(tables), {kTile, kTile}, 0.1);
      EXPECT_THAT(tables, TensorNear(expected));
    }
  }
  word2vec::LimitInstructions(ActiveInstructionSet());
}

TEST(LossOf, SumsTheLogisticLossOfEachPair) {
  Tensor tables = Floats({2, 6, kRowSize}, std::vector(2 * 6 * kRowSize, 0.25F));  // Scores are 3.
  const word2vec::LossSum sum = LossOf(TablesIn(tables), kTile);
  EXPECT_EQ(sum.terms, 3 * 5);
  EXPECT_NEAR(sum.loss, 3 * (std::log1p(std::exp(-3)) + (4 * std::log1p(std::exp(3)))), 1e-4);
}

absl::StatusOr<Tensor> FirstLoss(const Dims& table, absl::Span<const int32_t> text) {
  const GraphBuilder graph;
  return Evaluate(word2vec::TrainSkipGram({
      .contexts = Variable(graph, RandomUniform(graph, table)),
      .targets = Variable(graph, Zeros(graph, table)),
      .text = Const(graph, IntVector(text)),
      .learning_rates = Const(graph, Floats({2}, {0.1, 0})),
      .counts = {1, 1, 1},
      .sampling = {.subsample = 0},
  }));
}

TEST(TrainSkipGram, StartsAtALossOfLnTwo) {
  EXPECT_THAT(FirstLoss({3, 16}, {0, 1, 2}), GivesNear(Tensor::Scalar(std::numbers::ln2_v<float>)));
  EXPECT_THAT(FirstLoss({3, 16}, {}), Gives(Tensor::Scalar(0.0F)));
}

TEST(TrainSkipGram, RejectsWhatItWouldReadOutOfBounds) {
  EXPECT_THAT(FirstLoss({3, 16}, {0, 3}), FailsWith("the id 3, but there are 3 words"));
  EXPECT_THAT(FirstLoss({3, 16}, {0, -2}), FailsWith("the id -2"));
  EXPECT_THAT(FirstLoss({2, 16}, {0, 1}), FailsWith("with 3 rows of a multiple of 16"));
  EXPECT_THAT(FirstLoss({3, 20}, {0, 1}), FailsWith("with 3 rows of a multiple of 16"));
}

}  // namespace
}  // namespace sluice::testing
