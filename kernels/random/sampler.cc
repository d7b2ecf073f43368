#include "kernels/random/sampler.h"

#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

absl::Status CheckAlgorithm(const Tensor& given) {
  constexpr int64_t kAutomatic = 3;
  const int64_t algorithm = ToInteger(given);
  if (algorithm == kPhiloxAlgorithm || algorithm == kAutomatic) return absl::OkStatus();
  return Unimplemented("alg is %d, but only 1 (Philox) and 3 (automatic) are implemented",
                       algorithm);
}

class DrawKernel final : public RandomKernel {
 public:
  DrawKernel(StreamSource source, const Sampler& sampler, const Attrs& attrs)
      : RandomKernel(attrs), source_(source), sampler_(sampler) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    SLUICE_ASSIGN_OR_RETURN(const PhiloxStream stream, TakeStream(c));
    return sampler_.draw(c, stream, *output);
  }

 private:
  absl::StatusOr<PhiloxStream> TakeStream(KernelContext& c) const {
    if (source_ == StreamSource::kNode) return node_stream().Reserve(sampler_.blocks(c));
    if (source_ == StreamSource::kGenerator) return AdvanceGenerator(c, sampler_.blocks(c));
    const int first = sampler_.seed_input;
    if (source_ == StreamSource::kSeed) return PhiloxStream::FromSeeds(c.input(first));
    SLUICE_RETURN_IF_ERROR(CheckAlgorithm(c.input(first + 2)));
    const auto* const counter = Elements<uint64_t>(c.input(first + 1));
    return PhiloxStream(c.input(first).scalar<uint64_t>(),
                        absl::MakeUint128(counter[1], counter[0]));
  }

  StreamSource source_;
  Sampler sampler_;
};

}  // namespace

absl::uint128 BlocksForEachOutput(const KernelContext& c) {
  return absl::uint128(c.output_shape(0).num_elements()) * kBlocksPerDraw;
}

void AddSamplerKernel(KernelRegistry& kernels, const std::string& op, StreamSource source,
                      const Sampler& sampler) {
  kernels.Add(op, {}, FactoryOf<DrawKernel>(source, sampler));
}

std::array<int64_t, 3> GeneratorState(const PhiloxStream& stream) {
  return {static_cast<int64_t>(absl::Uint128Low64(stream.counter())),
          static_cast<int64_t>(absl::Uint128High64(stream.counter())),
          static_cast<int64_t>(stream.key())};
}

absl::StatusOr<PhiloxStream> AdvanceGenerator(KernelContext& c, absl::uint128 blocks) {
  SLUICE_RETURN_IF_ERROR(CheckAlgorithm(c.input(1)));
  PhiloxStream stream(0, 0);
  SLUICE_RETURN_IF_ERROR(
      c.UpdateVariables({.dtype = DType::kInt64}, [&](absl::Span<const VariableView> variables) {
        const absl::Span<int64_t> state = variables[0].values<int64_t>();
        stream = PhiloxStream(state[2], absl::MakeUint128(state[1], state[0]));
        std::ranges::copy(GeneratorState(stream.Ahead(blocks)), state.begin());
        return absl::OkStatus();
      }));
  return stream;
}

}  // namespace sluice::internal
