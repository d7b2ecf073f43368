// Training as TensorFlow's word2vec_basic does.
#pragma once

#include <array>
#include <cstdint>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/session.h"
#include "word2vec/basic/model.h"
#include "word2vec/corpus.h"
#include "word2vec/progress.h"
#include "word2vec/vectors.h"

namespace word2vec {

struct BasicBatch {
  std::array<int32_t, kBasicBatchSize> inputs;
  std::array<int32_t, kBasicBatchSize> labels;
};

// Each word is an input twice, with its two neighbours as labels. The text is read as a ring.
BasicBatch BatchAt(absl::Span<const int32_t> text, int64_t step);

absl::StatusOr<WordVectors> Train(Corpus corpus, const BasicOptions& options,
                                  const sluice::SessionOptions& session_options,
                                  const Console& console);

}  // namespace word2vec
