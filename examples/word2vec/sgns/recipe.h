// Training by skip-gram with negative sampling.
#pragma once

#include <cstdint>

#include <absl/status/statusor.h>

#include "sluice/session.h"
#include "word2vec/corpus.h"
#include "word2vec/progress.h"
#include "word2vec/sgns/tile_sampler.h"
#include "word2vec/vectors.h"

namespace word2vec {

struct SgnsOptions {
  int64_t min_count = 5;
  int64_t dimensions = 128;
  SamplingOptions sampling = {};
  double learning_rate = 0.025;  // At the start. It falls in a straight line to nearly 0.
  int64_t epochs = 5;
  uint32_t seed = 1;
};

absl::StatusOr<WordVectors> Train(Corpus corpus, const SgnsOptions& options,
                                  const sluice::SessionOptions& session_options,
                                  const Console& console);

}  // namespace word2vec
