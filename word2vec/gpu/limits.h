// What a GPU can train, and how it cuts up the text.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sluice/status.h"
#include "word2vec/sgns/window_op.h"

namespace sluice::word2vec {

// Stretches that run at once overwrite one another's updates to the frequent words, and the fewer
// words there are, the more often. docs/gpu.md has the measurements.
inline int64_t StretchesAtOnce(int64_t num_words) {
  return std::clamp<int64_t>(num_words / 128, 4, 8192);
}

// In words. It is shorter where a thread's loops would pass the limit in common.glsl.
inline int64_t StretchSize(const SamplingOptions& sampling) {
  const int64_t tiles = (sampling.negatives / 6) + 1;
  return std::min<int64_t>(256, 32768 / (((2 * sampling.window) + 4) * tiles));
}

inline absl::Status CheckSuitsGpu(const SamplingOptions& sampling, Loss loss, int64_t dimensions) {
  const auto refuse = [](const char* what) {
    return Unimplemented("a GPU cannot train %s. Leave out --devices.", what);
  };
  if (sampling.uses_bags) return refuse("CBOW");
  if (sampling.window == SamplingOptions::kWholeLine) return refuse("on sets");
  if (sampling.uses_tree || loss == Loss::kSampledSoftmax) return refuse("with a softmax");
  if (dimensions > 1024) return refuse("more than 1,024 dimensions");
  // Too many windows would be cut off at the end of a stretch.
  if (StretchSize(sampling) < 8 * sampling.window)
    return refuse("so wide a window with so many negatives");
  return absl::OkStatus();
}

}  // namespace sluice::word2vec
