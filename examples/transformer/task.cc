#include "transformer/task.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>
#include <vector>

#include <sluice/status.h>

#include "transformer/model.h"

namespace transformer {
namespace {

using sluice::DType;
using sluice::Tensor;

// Where each part starts among a step's features.
constexpr int kKey = 0;
constexpr int kQuery = 2;
constexpr int kValue = 4;

void FillSequence(int length, std::mt19937_64& random, float* source, float* labels) {
  std::vector<int> order(length);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  std::uniform_real_distribution<float> uniform(-1, 1);
  // The keys lie evenly around a circle, from any point of it.
  const double start = std::numbers::pi * uniform(random);
  for (int step = 0; step < length; ++step) {
    const double angle = start + 2 * std::numbers::pi * order[step] / length;
    float* features = source + step * kFeatures;
    features[kKey] = static_cast<float>(std::cos(angle));
    features[kKey + 1] = static_cast<float>(std::sin(angle));
    std::generate_n(features + kValue, kValues, [&] { return uniform(random); });
  }
  for (int step = 0; step < length; ++step) {
    const float* sought = source + std::uniform_int_distribution(0, length - 1)(random) * kFeatures;
    std::copy_n(sought + kKey, kQuery - kKey, source + step * kFeatures + kQuery);
    std::copy_n(sought + kValue, kValues, labels + step * kValues);
  }
}

}  // namespace

absl::StatusOr<Batch> MakeBatch(int size, int time, int64_t seed, int64_t number) {
  Batch batch;
  SLUICE_ASSIGN_OR_RETURN(batch.source, Tensor::Zeros(DType::kFloat, {size, time, kFeatures}));
  SLUICE_ASSIGN_OR_RETURN(batch.labels, Tensor::Zeros(DType::kFloat, {size, time, kValues}));
  SLUICE_ASSIGN_OR_RETURN(batch.lengths, Tensor::Zeros(DType::kInt32, {size}));
  std::seed_seq seeds = {seed, number};
  std::mt19937_64 random(seeds);
  for (int64_t row = 0; row < size; ++row) {
    const int length = std::uniform_int_distribution((time + 1) / 2, time)(random);
    batch.lengths.mutable_values<int32_t>()[row] = length;
    FillSequence(length, random, &batch.source.mutable_values<float>()[row * time * kFeatures],
                 &batch.labels.mutable_values<float>()[row * time * kValues]);
  }
  return batch;
}

double ErrorOfBestConstant(const Batch& batch) {
  // Padding is zeros, and adds to neither sum.
  const auto labels = batch.labels.values<float>();
  std::array<double, kValues> sums = {};
  double squares = 0;
  for (size_t i = 0; i < labels.size(); ++i) {
    sums[i % kValues] += labels[i];
    squares += labels[i] * labels[i];
  }
  const auto lengths = batch.lengths.values<int32_t>();
  const double steps = std::accumulate(lengths.begin(), lengths.end(), 0.0);
  for (const double sum : sums) squares -= sum * sum / steps;
  return squares / (steps * kValues);
}

}  // namespace transformer
