// Gamma, Poisson and binomial numbers. Each is drawn by rejection, from a place in the stream that
// follows from its position. The methods and the places are TensorFlow's.
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/kernel_kit.h"
#include "kernels/parameters.h"
#include "kernels/random/registration.h"
#include "kernels/random/sampler.h"

namespace sluice::internal {
namespace {

// Hands out the numbers of each block last first, as these samplers do in TensorFlow.
class BlockDraws {
 public:
  explicit BlockDraws(PhiloxStream& stream) : stream_(stream) {}

  double Uniform() {
    if (left_ == 0) {
      for (double& value : block_) value = stream_.NextDouble();
      left_ = block_.size();
    }
    return block_[--left_];
  }

 private:
  PhiloxStream& stream_;
  std::array<double, 2> block_ = {};
  size_t left_ = 0;
};

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
double DrawGamma(double alpha, PhiloxStream stream) {
  BlockDraws draws(stream);
  if (std::abs(alpha - 1) < std::numeric_limits<double>::epsilon()) {
    return -std::log(1 - draws.Uniform());
  }
  const double d = alpha + (alpha < 1 ? 2.0 / 3 : -1.0 / 3);
  const double c = 1.0 / 3 / std::sqrt(d);
  while (true) {
    const auto [second, first] = stream.NextNormalPair<double>();
    for (const double x : {first, second}) {
      const double root = 1 + (c * x);
      if (root <= 0) continue;
      const double v = root * root * root;
      const double u = draws.Uniform();
      if (u < 1 - (0.0331 * x * x * x * x) ||
          std::log(u) < (x * x / 2) + (d * (1 - v + std::log(v)))) {
        return d * v * (alpha < 1 ? std::pow(draws.Uniform(), 1 / alpha) : 1);
      }
    }
  }
}

// The sign goes to a global in std::lgamma, which threads would share.
double LogFactorial(double k) {
  int sign = 0;
  return lgamma_r(k + 1, &sign);
}

// Knuth's product of uniform numbers for a low rate, and else Hörmann, "The transformed rejection
// method for generating Poisson random variables" (1993). No result is above `most`.
double DrawPoisson(double rate, double most, PhiloxStream stream) {
  BlockDraws draws(stream);
  if (rate < 10) {
    const double floor = std::exp(-rate);
    double count = 0;
    double product = draws.Uniform();
    while (product > floor) {
      product *= draws.Uniform();
      ++count;
    }
    return count;
  }
  if (!(rate < most)) return std::min(rate, most);
  const double b = 0.931 + (2.53 * std::sqrt(rate));
  const double a = -0.059 + (0.02483 * b);
  const double hat_area = 1.1239 + (1.1328 / (b - 3.4));
  const double sure_below = 0.9277 - (3.6224 / (b - 2));
  while (true) {
    const double u = draws.Uniform() - 0.5;
    const double v = draws.Uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((((2 * a / margin) + b) * u) + rate + 0.43);
    if (k > most) continue;
    if (margin >= 0.07 && v <= sure_below) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double log_height = std::log(v * hat_area / ((a / (margin * margin)) + b));
    if (log_height <= -rate + (k * std::log(rate)) - LogFactorial(k)) return k;
  }
}

// What Stirling's formula lacks of ln(k!).
double StirlingError(double k) {
  const double n = k + 1;
  if (n > 10) return ((1.0 / 12) - (((1.0 / 360) - (1.0 / 1260 / (n * n))) / (n * n))) / n;
  return LogFactorial(k) - ((k + 0.5) * std::log(n)) + n - (std::log(2 * std::numbers::pi) / 2);
}

// Hörmann, "The generation of binomial random variates" (1993), for a mean of at least 10.
double DrawBinomialByRejection(double n, double p, PhiloxStream stream) {
  BlockDraws draws(stream);
  const double deviation = std::sqrt(n * p * (1 - p));
  const double b = 1.15 + (2.53 * deviation);
  const double a = -0.0873 + (0.0248 * b) + (0.01 * p);
  const double hat_area = (2.83 + (5.1 / b)) * deviation;
  const double odds = p / (1 - p);
  const double mode = std::floor((n + 1) * p);
  const auto log_weight = [&](double k) {
    return ((k + 0.5) * std::log(odds * (n - k + 1) / (k + 1))) +
           ((n + 1) * std::log((n - mode + 1) / (n - k + 1))) - StirlingError(k) -
           StirlingError(n - k);
  };
  while (true) {
    const double u = draws.Uniform() - 0.5;
    const double v = draws.Uniform();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((((2 * a / margin) + b) * u) + (n * p) + 0.5);
    if (margin >= 0.07 && v <= 0.92 - (4.2 / b)) return k;
    if (k < 0 || k > n) continue;
    const double log_height = std::log(v * hat_area / ((a / (margin * margin)) + b));
    if (log_height <= log_weight(k) - log_weight(mode)) return k;
  }
}

// Counts how many waits for a success fit into n trials.
double DrawBinomialByWaiting(double n, double p, PhiloxStream stream) {
  BlockDraws draws(stream);
  double successes = -1;
  for (double trials = 0; trials <= n; ++successes) {
    trials += std::ceil(std::log(draws.Uniform()) / std::log1p(-p));
  }
  return successes;
}

double DrawBinomial(double n, double p, const PhiloxStream& stream, absl::uint128 position) {
  constexpr int kBlocksForWaiting = 42;
  if (n <= 0 || p <= 0) return 0;
  if (p >= 1) return n;
  if (std::isnan(n + p)) return n + p;
  const double rarer = std::min(p, 1 - p);
  const double count =
      n * rarer >= 10 ? DrawBinomialByRejection(n, rarer, stream.Ahead(position * kBlocksPerDraw))
                      : DrawBinomialByWaiting(n, rarer, stream.Ahead(position * kBlocksForWaiting));
  return p <= 0.5 ? count : n - count;
}

// `draw` is given a set of parameters, and a position at which all draws for one set are together.
absl::Status DrawEach(const KernelContext& c, int num_parameters, Tensor& output,
                      absl::FunctionRef<double(const Parameters::Set&, absl::uint128)> draw) {
  SLUICE_ASSIGN_OR_RETURN(const Parameters parameters, Parameters::OfLastInputs(c, num_parameters));
  SLUICE_ASSIGN_OR_RETURN(Tensor draws, Tensor::Allocate(DType::kDouble, output.shape()));
  auto* const out = MutableElements<double>(draws);
  const int64_t sets = parameters.size();
  c.ParallelFor(draws.size(), /*cost_per_item=*/256, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      out[i] = draw(parameters[i % sets], (i % sets * (draws.size() / sets)) + (i / sets));
    }
  });
  SLUICE_ASSIGN_OR_RETURN(output, draws.Cast(output.dtype()));
  return absl::OkStatus();
}

absl::Status Gamma(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  return DrawEach(c, 1, output, [&](const Parameters::Set& alpha, absl::uint128 position) {
    return DrawGamma(alpha[0], stream.Ahead(position * kBlocksPerDraw));
  });
}

absl::Status Poisson(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  double most = std::numeric_limits<double>::infinity();
  if (output.dtype() == DType::kInt32) most = std::numeric_limits<int32_t>::max();
  if (output.dtype() == DType::kInt64) most = std::nextafter(0x1p63, 0);
  return DrawEach(c, 1, output, [&](const Parameters::Set& rate, absl::uint128 position) {
    return DrawPoisson(rate[0], most, stream.Ahead(position * kBlocksPerDraw));
  });
}

absl::Status Binomial(const KernelContext& c, const PhiloxStream& stream, Tensor& output) {
  return DrawEach(c, 2, output, [&](const Parameters::Set& trials, absl::uint128 position) {
    return DrawBinomial(trials[0], trials[1], stream, position);
  });
}

absl::uint128 BlocksForBinomials(const KernelContext& c) {
  const int64_t sets = Parameters::ShapeOfLastInputs(c, 2).num_elements();
  const absl::uint128 padded = absl::uint128(c.output_shape(0).num_elements()) + (3 * sets);
  return padded * 50 * kBlocksPerDraw;
}

}  // namespace

void RegisterDistributionKernels(KernelRegistry& kernels) {
  AddSamplerKernel(kernels, "RandomGamma", StreamSource::kNode, {Gamma});
  AddSamplerKernel(kernels, "StatelessRandomGammaV2", StreamSource::kSeed, {Gamma});
  AddSamplerKernel(kernels, "StatelessRandomGammaV3", StreamSource::kKey, {Gamma});
  AddSamplerKernel(kernels, "RandomPoisson", StreamSource::kNode, {Poisson});
  AddSamplerKernel(kernels, "RandomPoissonV2", StreamSource::kNode, {Poisson});
  AddSamplerKernel(kernels, "StatelessRandomPoisson", StreamSource::kSeed, {Poisson});
  AddSamplerKernel(kernels, "StatefulRandomBinomial", StreamSource::kGenerator,
                   {Binomial, BlocksForBinomials});
  AddSamplerKernel(kernels, "StatelessRandomBinomial", StreamSource::kSeed, {Binomial});
}

}  // namespace sluice::internal
