#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "tests/test_kit.h"
#include "word2vec/basic/recipe.h"
#include "word2vec/sgns/alias_table.h"
#include "word2vec/sgns/tile_sampler.h"

namespace sluice::testing {
namespace {

using ::testing::Pair;
using word2vec::kLineEnd;
using word2vec::Tile;
using word2vec::TileSampler;

// How often each context stands beside each target of the given sign.
std::map<std::pair<int, int>, int> PairsOf(absl::Span<const Tile> tiles, float sign) {
  std::map<std::pair<int, int>, int> pairs;
  for (const Tile& tile : tiles) {
    for (int c = 0; c < tile.num_contexts; ++c) {
      for (int t = 0; t < Tile::kTargets; ++t) {
        if (tile.signs[t] == sign) ++pairs[{tile.contexts[c], tile.targets[t]}];
      }
    }
  }
  return pairs;
}

std::vector<int32_t> CountingUpTo(int32_t end) {
  std::vector<int32_t> ids(end);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

TEST(AliasTable, DrawsInProportionToTheWeights) {
  const word2vec::AliasTable table({6, 0, 1, 9});
  std::vector<int> counts(4);
  // An even grid over the two halves of the bits.
  for (uint64_t high = 0; high < 4; ++high) {
    for (uint64_t low = 0; low < 4; ++low) ++counts[table.Draw((high << 62) | (low << 30))];
  }
  EXPECT_THAT(counts, ElementsAre(6, 0, 1, 9));
}

TEST(TileSampler, PairsNeighboursWithinALine) {
  const TileSampler sampler({1, 1, 1, 1, 1, 1}, {.window = 1, .subsample = 0});
  EXPECT_THAT(PairsOf(sampler.Sample({0, 1, 2, kLineEnd, 3, kLineEnd, 4, 5}, 1), 1),
              ElementsAre(Pair(Pair(0, 1), 1), Pair(Pair(1, 0), 1), Pair(Pair(1, 2), 1),
                          Pair(Pair(2, 1), 1), Pair(Pair(4, 5), 1), Pair(Pair(5, 4), 1)));
}

TEST(TileSampler, ReachesEachDistanceUpToTheWindowAndNoPairTwice) {
  const TileSampler sampler(std::vector<int64_t>(200, 1), {.window = 12, .subsample = 0});
  std::set<int> distances;
  for (const auto& [pair, count] : PairsOf(sampler.Sample(CountingUpTo(200), 1), 1)) {
    EXPECT_EQ(count, 1);
    distances.insert(pair.first - pair.second);
  }
  EXPECT_EQ(distances.size(), 24);
  EXPECT_EQ(*distances.begin(), -12);
  EXPECT_EQ(*distances.rbegin(), 12);
}

TEST(TileSampler, DrawsNegativesByCountToThePowerOfThreeQuarters) {
  const TileSampler sampler({1, 1, 16'000'000, 81'000'000}, {.negatives = 1000, .subsample = 0});
  auto negatives = PairsOf(sampler.Sample({0, 1}, 1), -1);
  EXPECT_EQ((negatives[{0, 2}] + negatives[{0, 3}]), 1000);
  EXPECT_NEAR((negatives[{0, 2}]), 1000 * 8.0 / (8 + 27), 40);
}

TEST(TileSampler, NeverTakesTheCentreAsANegative) {
  const std::vector<Tile> tiles = TileSampler({2}, {.subsample = 0}).Sample({0, 0}, 1);
  EXPECT_THAT(PairsOf(tiles, 1), ElementsAre(Pair(Pair(0, 0), 2)));
  EXPECT_THAT(PairsOf(tiles, -1), IsEmpty());
}

TEST(TileSampler, ThinsOutAFrequentWord) {
  const TileSampler sampler({2000}, {.subsample = 0.25});
  const auto centres = std::ssize(sampler.Sample(std::vector<int32_t>(2000), 1));
  EXPECT_NEAR(centres, 2000 * (0.5 + 0.25), 60);
}

TEST(BasicBatch, LabelsEachWordWithBothNeighboursAndGoesRound) {
  const word2vec::BasicBatch batch = word2vec::BatchAt(CountingUpTo(67), /*step=*/1);
  EXPECT_THAT(absl::MakeSpan(batch.inputs).first(6), ElementsAre(65, 65, 66, 66, 0, 0));
  EXPECT_THAT(absl::MakeSpan(batch.labels).first(6), ElementsAre(64, 66, 65, 0, 66, 1));
}

}  // namespace
}  // namespace sluice::testing
