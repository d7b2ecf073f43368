// Normal numbers between any two bounds: Robert, "Simulation of truncated normal variables" (1995).
// As in TensorFlow, each draw goes on in the stream from where the one before has stopped.
#include <cmath>

#include "core/threads/run_limits.h"
#include "kernels/kernel_kit.h"
#include "kernels/parameters.h"
#include "kernels/random/registration.h"
#include "kernels/random/sampler.h"

namespace sluice::internal {
namespace {

constexpr int kMostRejections = 1000;
// With one set of parameters, the op that has a stream of its own draws in runs of this many.
constexpr int64_t kDrawsPerRun = 100;

template <typename T>
class BoundedNormal {
 public:
  // Takes the mean, the standard deviation and the bounds. A tail is made the upper one.
  explicit BoundedNormal(const Parameters::Set& set) : mean_(set[0]), scale_(set[1]) {
    auto [near, far] = std::pair<T, T>(set[2], set[3]);
    if (std::isinf(near) || far < mean_) {
      std::swap(near, far);
      scale_ = -scale_;
    }
    low_ = (near - mean_) / scale_;
    high_ = (far - mean_) / scale_;
    const T root = std::sqrt((low_ * low_) + 4);
    rate_ = (low_ + root) / 2;
    constexpr T kWide = 1.3;
    if ((low_ < -kWide && high_ >= 0) || (high_ > kWide && low_ <= 0)) {
      propose_ = &BoundedNormal::ProposeNormal;
    } else if (high_ - low_ < std::exp(T{0.5} + (low_ * (low_ - root) / 4)) / rate_) {
      propose_ = &BoundedNormal::ProposeUniform;
    }
  }

  // Sets `count` elements that lie `step` apart. False if it has given up.
  bool Draw(PhiloxStream& stream, T* out, int64_t count, int64_t step) const {
    for (int64_t done = 0, failures = 0; done < count;) {
      const Accepted accepted = (this->*propose_)(stream);
      failures = accepted.count == 0 ? failures + 1 : 0;
      if (failures == kMostRejections) return false;
      for (const T z : absl::MakeSpan(accepted.values).first(accepted.count)) {
        if (done < count) out[step * done++] = (z * scale_) + mean_;
      }
    }
    return true;
  }

 private:
  static constexpr int kPerBlock = sizeof(PhiloxStream::Block) / sizeof(T);
  struct Accepted {
    void Add(T z) { values[count++] = z; }

    std::array<T, kPerBlock> values = {};
    size_t count = 0;
  };

  // Each of these proposes a block's worth of standardised numbers.

  Accepted ProposeNormal(PhiloxStream& stream) const {
    Accepted accepted;
    for (int i = 0; i < kPerBlock; i += 2) {
      for (const T z : stream.NextNormalPair<T>()) {
        if (z >= low_ && z <= high_) accepted.Add(z);
      }
    }
    return accepted;
  }

  Accepted ProposeUniform(PhiloxStream& stream) const {
    std::array<T, kPerBlock> proposals{};
    for (T& z : proposals) z = (stream.Next<T>() * (high_ - low_)) + low_;
    const T peak = std::max<T>(low_, 0);
    Accepted accepted;
    for (const T z : proposals) {
      if (stream.Next<T>() <= std::exp(((peak * peak) - (z * z)) / 2)) accepted.Add(z);
    }
    return accepted;
  }

  Accepted ProposeExponential(PhiloxStream& stream) const {
    Accepted accepted;
    for (int i = 0; i < kPerBlock; i += 2) {
      const T z = low_ - (std::log(stream.Next<T>()) / rate_);
      if (stream.Next<T>() <= std::exp(-(z - rate_) * (z - rate_) / 2) && z < high_) {
        accepted.Add(z);
      }
    }
    return accepted;
  }

  T mean_;
  T scale_;
  T low_;
  T high_;
  T rate_;  // Of the exponential that fits the tail best.
  Accepted (BoundedNormal::*propose_)(PhiloxStream&) const = &BoundedNormal::ProposeExponential;
};

// How the output divides into runs, each of which has one set of parameters.
struct Runs {
  int64_t count;
  int64_t length;
  bool are_interleaved;
};

// Parameters go with the first axis if the op has no seed among its inputs, and else with the last.
Runs RunsOf(const KernelContext& c) {
  const int64_t size = c.output_shape(0).num_elements();
  const int64_t sets = Parameters::ShapeOfLastInputs(c, 4).num_elements();
  const bool has_seed = c.num_inputs() > 5;
  if (sets == 1 && !has_seed) return {DivideRoundingUp(size, kDrawsPerRun), kDrawsPerRun, false};
  return {sets, sets > 0 ? size / sets : 0, has_seed};
}

absl::uint128 BlocksForRuns(const KernelContext& c) {
  const Runs runs = RunsOf(c);
  return absl::uint128(runs.count) * 2 * kMostRejections * (runs.length + 3) / 4;
}

template <typename T>
absl::StatusOr<Tensor> DrawRuns(const KernelContext& c, PhiloxStream stream) {
  SLUICE_ASSIGN_OR_RETURN(const Parameters parameters, Parameters::OfLastInputs(c, 4));
  SLUICE_ASSIGN_OR_RETURN(Tensor draws, Tensor::Allocate(kDTypeOf<T>, c.output_shape(0)));
  const Runs runs = RunsOf(c);
  for (int64_t run = 0; run < runs.count && draws.size() > 0; ++run) {
    SLUICE_RETURN_IF_ERROR(RunLimits::Check());
    const Parameters::Set set = parameters[run % parameters.size()];
    const auto [mean, deviation, low, high] = set;
    const bool is_valid =
        deviation > 0 && low < high && (std::isfinite(low) || std::isfinite(high));
    T* const first = MutableElements<T>(draws) + (runs.are_interleaved ? run : run * runs.length);
    if (!is_valid || !BoundedNormal<T>(set).Draw(
                         stream, first, std::min(runs.length, draws.size() - (run * runs.length)),
                         runs.are_interleaved ? runs.count : 1)) {
      return InvalidArgument(
          "nothing can be drawn from %g to %g at a mean of %g and a standard deviation of %g. That "
          "must be positive, and the bounds in order, with at least one finite.",
          low, high, mean, deviation);
    }
  }
  return draws;
}

absl::Status BoundedNormals(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor draws, output.dtype() == DType::kDouble
                                                  ? DrawRuns<double>(c, stream)
                                                  : DrawRuns<float>(c, stream));
  SLUICE_ASSIGN_OR_RETURN(output, draws.Cast(output.dtype()));
  return absl::OkStatus();
}

}  // namespace

void RegisterTruncatedNormalKernels(KernelRegistry& kernels) {
  AddSamplerKernel(kernels, "ParameterizedTruncatedNormal", StreamSource::kNode,
                   {BoundedNormals, BlocksForRuns});
  AddSamplerKernel(kernels, "StatelessParameterizedTruncatedNormal", StreamSource::kSeed,
                   {BoundedNormals});
}

}  // namespace sluice::internal
