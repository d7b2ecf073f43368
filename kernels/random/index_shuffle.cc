// Where an index goes in a random permutation that is never stored. It is enciphered, by the Simon
// cipher of Beaulieu and others (2013), until it lands in the range.
#include <bit>
#include <random>

#include "kernels/kernel_kit.h"
#include "kernels/random/registration.h"

namespace sluice::internal {
namespace {

uint64_t ShuffledIndex(uint64_t index, uint64_t last, absl::Span<const uint32_t> round_keys) {
  const auto half = static_cast<unsigned>(std::max<int>((std::bit_width(last) + 1) / 2, 8));
  const uint64_t mask = (uint64_t{1} << half) - 1;
  const auto mixed = [&](uint64_t x) {
    const auto turned = [&](unsigned by) { return (x << by) | (x >> (half - by)); };
    return (turned(1) & turned(8)) ^ turned(2);
  };
  do {
    uint64_t left = index >> half;
    uint64_t right = index & mask;
    for (const uint32_t key : round_keys) {
      left = std::exchange(right, (left ^ mixed(right) ^ key) & mask);
    }
    index = (left << half) | right;
  } while (index > last);
  return index;
}

// Each input has a value for every output, or one for all. A seed is three numbers.
absl::Status ShuffleIndices(KernelContext& c) {
  const Integers indices(c.input(0));
  const Integers seeds(c.input(1));
  const Integers lasts(c.input(2));
  const bool is_signed = OutputType(c, 0) == DType::kInt32 || OutputType(c, 0) == DType::kInt64;
  SLUICE_ASSIGN_OR_RETURN(Tensor places, Tensor::Allocate(DType::kUInt64, c.output_shape(0)));
  for (int64_t i = 0; i < places.size(); ++i) {
    const int64_t index = indices[i % indices.size()];
    const int64_t last = lasts[i % lasts.size()];
    if (static_cast<uint64_t>(index) > static_cast<uint64_t>(last) || (is_signed && last < 0)) {
      return InvalidArgument("index has %d, but must be from 0 to max_index, %d", index, last);
    }
  }
  const auto rounds = AttrOf<int64_t>(c, "rounds");
  auto* const out = MutableElements<uint64_t>(places);
  c.ParallelFor(places.size(), /*cost_per_item=*/rounds * 1024, [&](int64_t begin, int64_t end) {
    std::vector<uint32_t> round_keys(rounds);
    for (int64_t i = begin; i < end; ++i) {
      const auto* const seed = seeds.begin() + (3 * i % seeds.size());
      std::seed_seq(seed, seed + 3).generate(round_keys.begin(), round_keys.end());
      out[i] = ShuffledIndex(indices[i % indices.size()], lasts[i % lasts.size()], round_keys);
    }
  });
  return SetOutput(c, 0, places.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterIndexShuffleKernels(KernelRegistry& kernels) {
  kernels.Add("RandomIndexShuffle", ShuffleIndices);
}

}  // namespace sluice::internal
