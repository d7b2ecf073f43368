// A kernel that draws random numbers is a distribution joined to a source of streams.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "kernels/random/philox.h"
#include "sluice/kernel.h"

namespace sluice::internal {

inline constexpr int32_t kPhiloxAlgorithm = 1;
// What TensorFlow sets aside for each number, since some take many tries.
inline constexpr uint64_t kBlocksPerDraw = 256;

enum class StreamSource : uint8_t {
  kNode,       // The node has a stream of its own.
  kGenerator,  // Input 0 is a variable that holds one, and input 1 the algorithm.
  kSeed,
  kKey,  // It is followed by a counter and the algorithm.
};

absl::uint128 BlocksForEachOutput(const KernelContext& c);

struct Sampler {
  // Fills `output`, or replaces it.
  using Draw = absl::Status (*)(const KernelContext& c, const PhiloxStream& stream, Tensor& output);

  Draw draw;
  // How far a call moves a stream that lasts.
  absl::uint128 (*blocks)(const KernelContext& c) = BlocksForEachOutput;
  int seed_input = 1;  // Or that of the key.
};

void AddSamplerKernel(KernelRegistry& kernels, const std::string& op, StreamSource source,
                      const Sampler& sampler);

// The elements of a generator's variable: the counter, and then the key.
std::array<int64_t, 3> GeneratorState(const PhiloxStream& stream);
// Moves the generator of the kernel on, and returns where it was.
absl::StatusOr<PhiloxStream> AdvanceGenerator(KernelContext& c, absl::uint128 blocks);

}  // namespace sluice::internal
