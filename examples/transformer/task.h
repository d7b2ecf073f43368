// Looking things up. Each step of the source has a key, a query and a value, of two numbers each,
// and its label is the value of the step whose key equals its query. Keys are shuffled and values
// drawn anew for each sequence, so only comparing steps with each other can find it.
#pragma once

#include <cstdint>

#include <sluice/tensor.h>

namespace transformer {

struct Batch {
  sluice::Tensor source;
  sluice::Tensor labels;
  sluice::Tensor lengths;  // From half of `time` to all of it.
};

// Equal arguments give equal batches.
absl::StatusOr<Batch> MakeBatch(int size, int time, int64_t seed, int64_t number);

// The mean squared error of the best constant prediction, which is the labels' mean.
double ErrorOfBestConstant(const Batch& batch);

}  // namespace transformer
