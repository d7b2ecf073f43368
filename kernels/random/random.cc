// Kernels that draw random numbers. How much of a stream each takes is TensorFlow's choice.
#include <cmath>
#include <numbers>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/philox.h"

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

// The transform of Box and Muller.
template <typename T>
std::array<T, 2> NextNormalPair(PhiloxStream& stream) {
  const T radius = std::sqrt(-2 * std::log(std::max(NextUniform<T>(stream), static_cast<T>(1e-7))));
  const auto angle = static_cast<T>(2 * std::numbers::pi * NextUniform<T>(stream));
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

using Distribution = absl::Status (*)(const KernelContext&, const PhiloxStream&, Tensor& output);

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
                             for (const Wide<T> value : NextNormalPair<Wide<T>>(own)) {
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
      for (T& value : group) {
        const uint64_t bits = sizeof(T) == 8 ? own.Next64() : own.Next32();
        value = static_cast<T>(static_cast<Bits>(low) + (bits % range));
      }
    });
  });
}

absl::Status DrawOutput(KernelContext& c, Distribution distribution, const PhiloxStream& stream) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  return distribution(c, stream, *output);
}

class StatefulKernel final : public Kernel {
 public:
  StatefulKernel(Distribution distribution, const Attrs& attrs)
      : distribution_(distribution), stream_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const absl::uint128 count = c.output_shape(0).num_elements();
    return DrawOutput(c, distribution_, stream_.Reserve(count * 256));
  }

 private:
  Distribution distribution_;
  SharedStream stream_;
};

PhiloxStream StreamOfSeeds(const Tensor& seed) {
  const Integers seeds(seed);
  return PhiloxStream::FromSeeds(seeds[0], seeds[1]);
}

// Input 1 is the seed, or else the key, which the counter and the algorithm follow.
class StatelessKernel final : public Kernel {
 public:
  StatelessKernel(Distribution distribution, const Attrs& /*attrs*/)
      : distribution_(distribution) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.input(1).dtype() != DType::kUInt64) {
      return DrawOutput(c, distribution_, StreamOfSeeds(c.input(1)));
    }
    if (const int64_t algorithm = ToInteger(c.input(3)); algorithm != 1 && algorithm != 3) {
      return Unimplemented("alg is %d, but only 1 (Philox) and 3 (automatic) are implemented",
                           algorithm);
    }
    const auto* counter = Elements<uint64_t>(c.input(2));
    return DrawOutput(c, distribution_,
                      {c.input(1).scalar<uint64_t>(), absl::MakeUint128(counter[1], counter[0])});
  }

 private:
  Distribution distribution_;
};

absl::Status TellKeyAndCounter(KernelContext& c) {
  const PhiloxStream stream = StreamOfSeeds(c.input(0));
  c.SetOutput(0, Tensor::Vector<uint64_t>({stream.key()}));
  c.SetOutput(1, Tensor::Vector<uint64_t>({absl::Uint128Low64(stream.counter()),
                                           absl::Uint128High64(stream.counter())}));
  return absl::OkStatus();
}

class ShuffleKernel final : public Kernel {
 public:
  explicit ShuffleKernel(const Attrs& attrs) : stream_(attrs) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& input = c.input(0);
    if (input.size() <= 1 || input.dim(0) <= 1) return SetOutput(c, 0, c.TakeInput(0));
    const int64_t rows = input.dim(0);
    PhiloxStream stream = stream_.Reserve(DivideRoundingUp(rows - 1, 4));
    std::vector<int64_t> order(rows);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 0; i + 1 < rows; ++i) {
      std::swap(order[i], order[i + (stream.Next32() % (rows - i))]);
    }

    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    const RowCopier copy_row(input.dtype(), SubDims(input.shape().dims(), 1));
    for (int64_t i = 0; i < rows; ++i) copy_row(input, order[i], *output, i);
    return absl::OkStatus();
  }

 private:
  SharedStream stream_;
};

void AddDistribution(KernelRegistry& kernels, const char* stateful_op,
                     const std::string& stateless_op, Distribution distribution) {
  kernels.Add(stateful_op, {}, FactoryOf<StatefulKernel>(distribution));
  kernels.Add(stateless_op, {}, FactoryOf<StatelessKernel>(distribution));
  kernels.Add(stateless_op + "V2", {}, FactoryOf<StatelessKernel>(distribution));
}

}  // namespace

void RegisterRandomKernels(KernelRegistry& kernels) {
  AddDistribution(kernels, "RandomUniform", "StatelessRandomUniform", Uniform);
  AddDistribution(kernels, "RandomStandardNormal", "StatelessRandomNormal", Normal<false>);
  AddDistribution(kernels, "TruncatedNormal", "StatelessTruncatedNormal", Normal<true>);
  AddDistribution(kernels, "RandomUniformInt", "StatelessRandomUniformInt", UniformInteger);
  kernels.Add("StatelessRandomGetKeyCounter", TellKeyAndCounter);
  kernels.Add<ShuffleKernel>("RandomShuffle");
}

}  // namespace sluice::internal
