// Where an index goes in a random permutation that is never stored. It is enciphered, by the Simon
// cipher of Beaulieu and others (2013), until it lands in the range.
#include <bit>

#include "kernels/kernel_kit.h"
#include "kernels/random/registration.h"

namespace sluice::internal {
namespace {

// `round_keys` is working space, with an element for each round.
uint64_t ShuffledIndex(uint64_t index, uint64_t last, const int64_t* seed,
                       absl::Span<uint64_t> round_keys) {
  const auto half = static_cast<unsigned>(std::max<int>((std::bit_width(last) + 1) / 2, 8));
  const uint64_t mask = (uint64_t{1} << half) - 1;
  const auto turned = [&](uint64_t x, unsigned by) { return (x << by) | (x >> (half - by)); };

  std::transform(seed, seed + 3, round_keys.begin(), [&](uint64_t word) { return word & mask; });
  uint64_t sequence = 0x192C0EF5 & mask;  // The start of the cipher's constant bits.
  for (size_t i = 3; i < round_keys.size(); ++i, sequence >>= 1U) {
    const uint64_t mixed =
        turned(round_keys[i - 1], half - 3) ^ turned(round_keys[i - 1], half - 4);
    round_keys[i] = (~uint64_t{3} ^ (sequence & 1U) ^ round_keys[i - 3] ^ mixed) & mask;
  }
  do {
    uint64_t left = index >> half;
    uint64_t right = index & mask;
    for (const uint64_t key : round_keys) {
      const uint64_t mixed = (turned(right, 1) & turned(right, 8)) ^ turned(right, 2);
      left = std::exchange(right, (left ^ mixed ^ key) & mask);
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
    std::vector<uint64_t> round_keys(rounds);
    for (int64_t i = begin; i < end; ++i) {
      out[i] = ShuffledIndex(indices[i % indices.size()], lasts[i % lasts.size()],
                             seeds.begin() + (3 * i % seeds.size()), absl::MakeSpan(round_keys));
    }
  });
  return SetOutput(c, 0, places.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterIndexShuffleKernels(KernelRegistry& kernels) {
  kernels.Add("RandomIndexShuffle", ShuffleIndices);
}

}  // namespace sluice::internal
