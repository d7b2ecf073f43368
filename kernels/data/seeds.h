// The random numbers of datasets and queues, drawn as TensorFlow draws them.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "kernels/data/dataset.h"
#include "kernels/random/philox.h"

namespace sluice::internal {

// The 32-bit words of the Philox stream that two seeds name.
class SeededWords {
 public:
  SeededWords(uint64_t seed, uint64_t seed2) : seed_(seed), seed2_(seed2), stream_(Start()) {}
  // Two zeros stand for random seeds, as they do in a graph.
  static SeededWords OrRandom(uint64_t seed, uint64_t seed2);

  uint32_t Next() {
    ++taken_;
    return stream_.Next32();
  }
  void Keep(Archive& archive);

 private:
  PhiloxStream Start() const { return {seed_, absl::MakeUint128(seed2_, 0)}; }

  uint64_t seed_;
  uint64_t seed2_;
  uint64_t taken_ = 0;
  PhiloxStream stream_;
};

// Gives each iterator of a dataset its stream: the same one, or one that is seeded from that.
class SeedSource final : public DatasetState {
 public:
  // Sets the dataset's state to its argument `seed_generator`, or to a source of its own.
  static void Attach(Dataset& dataset, const Site& site, bool differs_each_time);
  // For a dataset that has one attached.
  static SeededWords NextOf(const Dataset& dataset);

  SeedSource(const SeededWords& words, bool differs_each_time)
      : words_(words), differs_each_time_(differs_each_time) {}

  void Keep(Archive& archive) override;

 private:
  std::mutex mutex_;
  SeededWords words_;
  const bool differs_each_time_;
};

}  // namespace sluice::internal
