// A picture of words, in which those with similar vectors lie together.
#pragma once

#include <string>

#include "word2vec/vectors/vectors.h"

namespace sluice::word2vec {

// The SVG of the first `count` words that have a direction.
absl::StatusOr<std::string> Plot(const VectorTable& vectors, int64_t count);

}  // namespace sluice::word2vec
