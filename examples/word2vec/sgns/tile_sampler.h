// The random choices of skip-gram training: which words to keep, how far to look, what to contrast.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/types/span.h>

#include "word2vec/sgns/alias_table.h"
#include "word2vec/sgns/tile.h"

namespace word2vec {

struct SamplingOptions {
  int64_t window = 5;  // Each centre word looks between 1 and this many words to each side.
  int64_t negatives = 5;
  double subsample = 1e-3;  // Words with a larger share of the text are thinned out; 0 keeps all.
};

class TileSampler {
 public:
  // `counts` says how often each word occurs, which must be at least once.
  TileSampler(absl::Span<const int64_t> counts, const SamplingOptions& options);

  // The tiles for `text`, which holds word ids and kLineEnd. No window crosses the end of a line.
  std::vector<Tile> Sample(absl::Span<const int32_t> text, uint64_t seed) const;

 private:
  SamplingOptions options_;
  std::vector<float> chance_to_keep_;
  AliasTable noise_;
};

}  // namespace word2vec
