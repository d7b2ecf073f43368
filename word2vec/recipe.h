// What the two recipes have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <absl/status/status.h>

#include "sluice/status.h"
#include "word2vec/vectors/vectors.h"

namespace sluice::word2vec {

// Gives each of up to four random ops a seed of its own. None gets 0, which would mean "any".
constexpr int64_t OpSeed(uint32_t seed, int op) { return (int64_t{seed} * 4) + op + 1; }

inline absl::Status Diverged(double loss, double learning_rate) {
  return FailedPrecondition(
      "training diverged: the loss has reached %g. Give --learning-rate less than %g.",
      std::abs(loss), learning_rate);
}

// For the last updates, which no loss has seen.
inline absl::Status CheckIsFinite(const VectorTable& vectors) {
  if (std::ranges::all_of(vectors.values.values<float>(), [](float x) { return std::isfinite(x); }))
    return absl::OkStatus();
  return FailedPrecondition(
      "training diverged: some vectors are not finite. Give a lower --learning-rate.");
}

}  // namespace sluice::word2vec
