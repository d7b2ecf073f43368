#include "word2vec/sgns/tile_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "word2vec/corpus.h"

namespace word2vec {
namespace {

// SplitMix64. The standard engines are slow to seed, and Abseil's differ from process to process.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(Mix(seed)) {}

  uint64_t Bits() { return Mix(state_ += 0x9E3779B97F4A7C15); }
  int64_t Below(int64_t limit) { return static_cast<int64_t>(((Bits() >> 32) * limit) >> 32); }
  float Fraction() { return static_cast<float>(Below(1 << 24)) * 0x1p-24F; }

 private:
  static uint64_t Mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  uint64_t state_;
};

// This formula and the next are those of the original word2vec.
std::vector<float> ChancesToKeep(absl::Span<const int64_t> counts, double subsample) {
  const double threshold = subsample * std::reduce(counts.begin(), counts.end(), 0.0);
  std::vector<float> chances(counts.size());
  std::ranges::transform(counts, chances.begin(), [&](int64_t count) {
    const double ratio = threshold / static_cast<double>(count);
    return ratio > 0 ? static_cast<float>(std::sqrt(ratio) + ratio) : 1;
  });
  return chances;
}

std::vector<double> NoiseWeights(absl::Span<const int64_t> counts) {
  std::vector<double> weights(counts.size());
  std::ranges::transform(counts, weights.begin(), [](int64_t n) { return std::pow(n, 0.75); });
  return weights;
}

std::vector<int32_t> Subsampled(absl::Span<const int32_t> text, absl::Span<const float> chances,
                                Random& random) {
  std::vector<int32_t> kept(text.size());
  size_t size = 0;
  for (const int32_t word : text) {
    // No branch on the draw, since none could be predicted.
    const float chance = word == kLineEnd ? 1 : chances[word];
    kept[size] = word;
    size += static_cast<size_t>(random.Fraction() < chance);
  }
  kept.resize(size);
  return kept;
}

// Adds copies of `tile` that have, between them, the centre and the negatives as their targets.
void AddTargets(Tile tile, int32_t centre, absl::Span<const int32_t> negatives,
                std::vector<Tile>& tiles) {
  tile.targets[0] = centre;
  tile.signs[0] = 1;
  int filled = 1;
  for (const int32_t negative : negatives) {
    if (filled == Tile::kTargets) {
      tiles.push_back(tile);
      tile.signs = {};
      filled = 0;
    }
    tile.targets[filled] = negative;
    tile.signs[filled++] = negative == centre ? 0 : -1;
  }
  tiles.push_back(tile);
}

// Adds the tiles for the words up to `reach` to each side of line[centre].
void AddWindow(absl::Span<const int32_t> line, int64_t centre, int64_t reach,
               absl::Span<const int32_t> negatives, std::vector<Tile>& tiles) {
  // These count the words of the line other than the centre.
  const int64_t end = std::min(centre + reach, std::ssize(line) - 1);
  for (int64_t next = std::max<int64_t>(centre - reach, 0); next < end;) {
    Tile tile;
    for (; next < end && tile.num_contexts < Tile::kMaxContexts; ++next) {
      tile.contexts[tile.num_contexts++] = line[next + static_cast<int64_t>(next >= centre)];
    }
    AddTargets(tile, line[centre], negatives, tiles);
  }
}

}  // namespace

TileSampler::TileSampler(absl::Span<const int64_t> counts, const SamplingOptions& options)
    : options_(options),
      chance_to_keep_(ChancesToKeep(counts, options.subsample)),
      noise_(NoiseWeights(counts)) {}

std::vector<Tile> TileSampler::Sample(absl::Span<const int32_t> text, uint64_t seed) const {
  Random random(seed);
  const std::vector<int32_t> words = Subsampled(text, chance_to_keep_, random);
  std::vector<int32_t> negatives(words.size() * options_.negatives);
  for (int32_t& negative : negatives) negative = noise_.Draw(random.Bits());

  std::vector<Tile> tiles;
  tiles.reserve(words.size());
  absl::Span<const int32_t> unused = negatives;
  for (absl::Span<const int32_t> rest = words; !rest.empty();) {
    const auto line = rest.first(std::ranges::find(rest, kLineEnd) - rest.begin());
    for (int64_t centre = 0; centre < std::ssize(line); ++centre) {
      const int64_t reach = 1 + random.Below(options_.window);
      AddWindow(line, centre, reach, unused.first(options_.negatives), tiles);
      unused.remove_prefix(options_.negatives);
    }
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return tiles;
}

}  // namespace word2vec
