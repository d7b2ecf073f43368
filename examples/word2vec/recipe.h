// What the two recipes have in common.
#pragma once

#include <cmath>
#include <cstdint>

#include <absl/status/status.h>

#include "sluice/status.h"

namespace word2vec {

// Gives each of up to four random ops a seed of its own. None gets 0, which would mean "any".
constexpr int64_t OpSeed(uint32_t seed, int op) { return (int64_t{seed} * 4) + op + 1; }

inline absl::Status Diverged(double loss, double learning_rate) {
  return sluice::FailedPrecondition(
      "training diverged: the loss has reached %g. Give --learning-rate less than %g.",
      std::abs(loss), learning_rate);
}

}  // namespace word2vec
