// Kernels that draw random numbers. How much of a stream each takes is TensorFlow's choice.
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/registration.h"
#include "kernels/random/sampler.h"

namespace sluice::internal {
namespace {

// Outputs are drawn in groups, each from a place in the stream that follows from its position.
template <typename T>
using Group = std::array<T, sizeof(T) == 8 ? 2 : 4>;

template <typename T, typename Draw>
absl::Status DrawGroups(const KernelContext& c, const PhiloxStream& stream,
                        int64_t blocks_per_group, Tensor& output, const Draw& draw) {
  constexpr int64_t kSize = Group<T>().size();
  T* const values = MutableElements<T>(output);
  c.ParallelFor(DivideRoundingUp(output.size(), kSize), /*cost_per_item=*/128,
                [&](int64_t begin, int64_t end) {
                  for (int64_t i = begin; i < end; ++i) {
                    PhiloxStream own = stream.Ahead(absl::uint128(i) * blocks_per_group);
                    Group<T> group{};
                    draw(own, group);
                    std::copy_n(group.begin(), std::min(kSize, output.size() - (i * kSize)),
                                values + (i * kSize));
                  }
                });
  return absl::OkStatus();
}

template <typename T>
Wide<T> NextUniform(PhiloxStream& stream) {
  if constexpr (std::is_same_v<T, double>) {
    return stream.NextDouble();
  } else {
    return stream.NextFloat(std::numeric_limits<T>::digits);
  }
}

absl::Status Uniform(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  return WithElementType(output.dtype(), kFloatTypes, [&]<typename T>() {
    return DrawGroups<T>(c, stream, 1, output, [](PhiloxStream& own, Group<T>& group) {
      for (T& value : group) value = static_cast<T>(NextUniform<T>(own));
    });
  });
}

template <bool kIsTruncated>
absl::Status Normal(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  return WithElementType(output.dtype(), kFloatTypes, [&]<typename T>() {
    const int64_t blocks_per_group = kIsTruncated ? 64 * Group<T>().size() : 1;
    return DrawGroups<T>(c, stream, blocks_per_group, output,
                         [](PhiloxStream& own, Group<T>& group) {
                           for (size_t kept = 0; kept < group.size();) {
                             for (const Wide<T> value : own.NextNormalPair<Wide<T>>()) {
                               if (kept == group.size() || (kIsTruncated && std::abs(value) >= 2))
                                 continue;
                               group[kept++] = static_cast<T>(value);
                             }
                           }
                         });
  });
}

absl::Status UniformInteger(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  const Types<int32_t, int64_t, uint32_t, uint64_t> types;
  return WithElementType(output.dtype(), types, [&]<typename T>() {
    const T low = *Elements<T>(c.input(c.num_inputs() - 2));
    const T high = *Elements<T>(c.input(c.num_inputs() - 1));
    if (low >= high && output.size() > 0) {
      return InvalidArgument("minval is %d, but must be less than maxval, %d", low, high);
    }
    using Bits = std::make_unsigned_t<T>;
    const Bits range = static_cast<Bits>(high) - static_cast<Bits>(low);
    return DrawGroups<T>(c, stream, 1, output, [=](PhiloxStream& own, Group<T>& group) {
      for (T& value : group)
        value = static_cast<T>(static_cast<Bits>(low) + (own.Next<Bits>() % range));
    });
  });
}

// The words of the stream as they come, which is right for integers of either width.
absl::Status AnyInteger(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  auto* const words = MutableElements<uint32_t>(output);
  const auto count = static_cast<int64_t>(output.byte_size() / sizeof(uint32_t));
  c.ParallelFor(DivideRoundingUp(count, 4), /*cost_per_item=*/64, [&](int64_t begin, int64_t end) {
    PhiloxStream own = stream.Ahead(begin);
    for (int64_t i = 4 * begin; i < std::min(4 * end, count); ++i) words[i] = own.Next32();
  });
  return absl::OkStatus();
}

absl::uint128 BlocksToShuffle(const KernelContext& c) {
  return c.input(0).size() > 1 ? DivideRoundingUp(c.input(0).dim(0) - 1, 4) : 0;
}

absl::Status ShuffledRows(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  const Tensor& input = c.input(0);
  if (input.size() <= 1) {
    output = input;
    return absl::OkStatus();
  }
  std::vector<int64_t> order(input.dim(0));
  std::iota(order.begin(), order.end(), 0);
  PhiloxStream(stream).Shuffle(absl::MakeSpan(order));
  const RowCopier copy_row(input.dtype(), SubDims(input.shape().dims(), 1));
  for (int64_t i = 0; i < input.dim(0); ++i) copy_row(input, order[i], output, i);
  return absl::OkStatus();
}

absl::uint128 BlocksForClasses(const KernelContext& c) {
  const Shape& draws = c.output_shape(0);
  return absl::uint128(draws.dim(0)) * DivideRoundingUp(draws.dim(1), 4) * 8 * kBlocksPerDraw;
}

// A logit that is not finite has no chance. As in TensorFlow, a row of only those gives the number
// of classes.
absl::Status Categorical(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor logits, c.input(0).Cast(DType::kDouble));
  SLUICE_ASSIGN_OR_RETURN(Tensor draws, Tensor::Allocate(DType::kInt64, output.shape()));
  auto* const out = MutableElements<int64_t>(draws);
  const int64_t classes = logits.dim(1);
  const int64_t count = draws.dim(1);
  c.ParallelFor(draws.dim(0), 32 * (classes + count), [&](int64_t begin, int64_t end) {
    PhiloxStream own = stream.Ahead(begin * count / 2);  // A block makes two draws.
    if (begin * count % 2 == 1) own.NextDouble();
    std::vector<double> sums(classes);
    for (int64_t row = begin; row < end; ++row) {
      constexpr double kNever = std::numeric_limits<double>::lowest();
      std::ranges::transform(logits.values<double>().subspan(row * classes, classes), sums.begin(),
                             [](double logit) { return std::isfinite(logit) ? logit : kNever; });
      const double greatest = std::ranges::max(sums);
      double total = 0;
      for (double& sum : sums) sum = total += sum == kNever ? 0 : std::exp(sum - greatest);
      for (int64_t i = row * count; i < (row + 1) * count; ++i) {
        out[i] = std::ranges::upper_bound(sums, own.NextDouble() * total) - sums.begin();
      }
    }
  });
  SLUICE_ASSIGN_OR_RETURN(output, draws.Cast(output.dtype()));
  return absl::OkStatus();
}

absl::Status TellKeyAndCounter(KernelContext& c) {
  const PhiloxStream stream = PhiloxStream::FromSeeds(c.input(0));
  c.SetOutput(0, Tensor::Vector<uint64_t>({stream.key()}));
  c.SetOutput(1, Tensor::Vector<uint64_t>({absl::Uint128Low64(stream.counter()),
                                           absl::Uint128High64(stream.counter())}));
  if (c.num_outputs() > 2) c.SetOutput(2, Tensor::Scalar(kPhiloxAlgorithm));
  return absl::OkStatus();
}

absl::Status TellAlgorithm(KernelContext& c) {
  return SetOutput(c, 0, Tensor::Scalar(kPhiloxAlgorithm));
}

absl::Status SkipDraws(KernelContext& c) {
  const auto draws = static_cast<uint64_t>(ToInteger(c.input(2)));
  SLUICE_ASSIGN_OR_RETURN(const PhiloxStream before, AdvanceGenerator(c, draws * kBlocksPerDraw));
  if (c.num_outputs() > 0) c.SetOutput(0, Tensor::Vector<int64_t>(GeneratorState(before)));
  return absl::OkStatus();
}

// An op for each source of a stream.
struct SamplerNames {
  const char* of_node;
  const char* of_generator;
  std::string of_seed;  // With "V2" after it, that of a key.
};

void AddSamplers(KernelRegistry& kernels, const SamplerNames& names, Sampler::Draw draw) {
  AddSamplerKernel(kernels, names.of_generator, StreamSource::kGenerator, {draw});
  AddSamplerKernel(kernels, names.of_seed, StreamSource::kSeed, {draw});
  AddSamplerKernel(kernels, names.of_seed + "V2", StreamSource::kKey, {draw});
  AddSamplerKernel(kernels, names.of_node, StreamSource::kNode, {draw});
}

}  // namespace

void RegisterBasicRandomKernels(KernelRegistry& kernels) {
  AddSamplers(kernels, {"RandomUniform", "StatefulUniform", "StatelessRandomUniform"}, Uniform);
  AddSamplers(kernels,
              {"RandomStandardNormal", "StatefulStandardNormalV2", "StatelessRandomNormal"},
              Normal<false>);
  AddSamplers(kernels, {"TruncatedNormal", "StatefulTruncatedNormal", "StatelessTruncatedNormal"},
              Normal<true>);
  AddSamplers(kernels, {"RandomUniformInt", "StatefulUniformInt", "StatelessRandomUniformInt"},
              UniformInteger);
  AddSamplers(kernels,
              {"NonDeterministicInts", "StatefulUniformFullInt", "StatelessRandomUniformFullInt"},
              AnyInteger);
  AddSamplerKernel(kernels, "RandomShuffle", StreamSource::kNode, {ShuffledRows, BlocksToShuffle});
  AddSamplerKernel(kernels, "StatelessShuffle", StreamSource::kKey, {ShuffledRows});
  AddSamplerKernel(kernels, "Multinomial", StreamSource::kNode, {Categorical, BlocksForClasses});
  AddSamplerKernel(kernels, "StatelessMultinomial", StreamSource::kSeed,
                   {.draw = Categorical, .seed_input = 2});
  kernels.Add("StatelessRandomGetKeyCounter", TellKeyAndCounter);
  kernels.Add("StatelessRandomGetKeyCounterAlg", TellKeyAndCounter);
  kernels.Add("StatelessRandomGetAlg", TellAlgorithm);
  kernels.Add("RngSkip", SkipDraws);
  kernels.Add("RngReadAndSkip", SkipDraws);
}

}  // namespace sluice::internal
