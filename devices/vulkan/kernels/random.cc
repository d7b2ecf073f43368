// Random floats, from the streams that the CPU's kernels would take.
#include "devices/vulkan/kernels/registration.h"
#include "devices/vulkan/launch.h"
#include "kernels/random/sampler.h"

namespace sluice::internal::vulkan {
namespace {

constexpr std::initializer_list<uint32_t> kRandomCode =
#include "devices/vulkan/shaders/random.comp.inc"
    ;

// In the order of random.comp.
enum class Distribution : uint8_t { kUniform, kNormal, kTruncatedNormal };

template <Distribution kDistribution>
absl::Status Draw(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  Launch launch(Gpu::Of(c), {kRandomCode}, {static_cast<uint32_t>(kDistribution)});
  launch.Write(output).Pass(output.size());
  for (const uint64_t bits : {stream.key(), absl::Uint128Low64(stream.counter()),
                              absl::Uint128High64(stream.counter())}) {
    launch.Pass(bits, bits >> 32U);
  }
  launch.RunThreads(DivideRoundingUp(output.size(), 4));
  return absl::OkStatus();
}

void AddSamplers(KernelRegistry& kernels, const std::string& of_node, const std::string& of_seed,
                 Sampler::Draw draw) {
  KernelRegistry unlimited;
  for (const auto& [op, source] : {std::pair{of_node, StreamSource::kNode},
                                   {of_seed, StreamSource::kSeed},
                                   {of_seed + "V2", StreamSource::kKey}}) {
    AddSamplerKernel(unlimited, op, source, {draw});
    AddCopy(kernels, unlimited, op, {DType::kFloat});
  }
}

}  // namespace

void RegisterRandomKernels(KernelRegistry& kernels) {
  using enum Distribution;
  AddSamplers(kernels, "RandomUniform", "StatelessRandomUniform", Draw<kUniform>);
  AddSamplers(kernels, "RandomStandardNormal", "StatelessRandomNormal", Draw<kNormal>);
  AddSamplers(kernels, "TruncatedNormal", "StatelessTruncatedNormal", Draw<kTruncatedNormal>);
}

}  // namespace sluice::internal::vulkan
