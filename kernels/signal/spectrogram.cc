// Kernels that turn samples into the features that speech models take.
#include <cmath>
#include <numbers>

#include "kernels/kernel_kit.h"
#include "kernels/signal/fourier_transform.h"
#include "kernels/signal/registration.h"

namespace sluice::internal {
namespace {

absl::Status ComputeSpectrogram(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  if (output->size() == 0) return absl::OkStatus();
  std::vector<double> window(AttrOf<int64_t>(c, "window_size"));
  for (size_t i = 0; i < window.size(); ++i) {
    window[i] = 0.5 - (0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) /
                                      static_cast<double>(window.size())));
  }
  const auto stride = AttrOf<int64_t>(c, "stride");
  const auto is_squared = AttrOf<bool>(c, "magnitude_squared");
  const Dim channels = output->dim(0);
  const Dim frames = output->dim(1);
  const Dim bins = output->dim(2);
  auto* strengths = MutableElements<float>(*output);
  c.ParallelFor(channels * frames, 64 * bins, [&](int64_t begin, int64_t end) {
    FourierTransform transform;
    FourierTransform::Line line;
    for (int64_t i = begin; i < end; ++i) {
      const float* samples =
          Elements<float>(c.input(0)) + (i % frames * stride * channels) + (i / frames);
      line.assign(2 * (bins - 1), 0);
      for (size_t k = 0; k < window.size(); ++k) line[k] = window[k] * samples[k * channels];
      transform.Apply(line, /*is_inverse=*/false);
      for (Dim k = 0; k < bins; ++k) {
        const double power = std::norm(line[k]);
        strengths[(i * bins) + k] = static_cast<float>(is_squared ? power : std::sqrt(power));
      }
    }
  });
  return absl::OkStatus();
}

double ToMel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// Triangles that are evenly spaced in mels, each reaching to the peaks of its neighbours.
absl::StatusOr<Eigen::MatrixXd> MelFilters(const KernelContext& c, Dim bins) {
  const double lowest = AttrOf<float>(c, "lower_frequency_limit");
  const double highest = AttrOf<float>(c, "upper_frequency_limit");
  const auto count = AttrOf<int64_t>(c, "filterbank_channel_count");
  const int64_t sample_rate = ToInteger(c.input(1));
  if (bins < 2 || sample_rate <= 0) {
    return InvalidArgument(
        "it needs two bins or more and a positive sample rate, but has %d and %d", bins,
        sample_rate);
  }
  const double hertz_per_bin =
      0.5 * static_cast<double>(sample_rate) / static_cast<double>(bins - 1);
  const bool is_in_range =
      lowest >= 0 && lowest < highest && highest / hertz_per_bin < static_cast<double>(bins);
  if (!is_in_range) {
    return InvalidArgument("its frequencies go from %g to %g, but must rise within 0 to %d", lowest,
                           highest, sample_rate / 2);
  }
  const double spacing = (ToMel(highest) - ToMel(lowest)) / static_cast<double>(count + 1);
  Eigen::MatrixXd filters = Eigen::MatrixXd::Zero(count, bins);
  const auto last = static_cast<Dim>(highest / hertz_per_bin);
  for (auto bin = static_cast<Dim>(1.5 + (lowest / hertz_per_bin)); bin <= last; ++bin) {
    const double position =
        (ToMel(static_cast<double>(bin) * hertz_per_bin) - ToMel(lowest)) / spacing;
    for (int64_t filter = 0; filter < count; ++filter) {
      filters(filter, bin) =
          std::max(1 - std::abs(position - static_cast<double>(filter + 1)), 0.0);
    }
  }
  return filters;
}

Eigen::MatrixXd CosineTransform(Dim coefficients, Dim points) {
  const auto size = static_cast<double>(points);
  return Eigen::MatrixXd::NullaryExpr(
      coefficients, points, [=](Eigen::Index row, Eigen::Index column) {
        return std::sqrt(2 / size) * std::cos(std::numbers::pi / size * static_cast<double>(row) *
                                              (static_cast<double>(column) + 0.5));
      });
}

absl::Status ComputeMfcc(KernelContext& c) {
  constexpr double kLeastEnergy = 1e-12;
  const Tensor& input = c.input(0);
  const auto num_filters = AttrOf<int64_t>(c, "filterbank_channel_count");
  const Dim frames = input.dim(0) * input.dim(1);
  // Each filter has a number for every bin, frame and coefficient.
  const Dim longest = std::max({input.dim(2), frames, c.output_shape(0).dim(2)});
  SLUICE_RETURN_IF_ERROR(CheckRoomFor(num_filters, "filters", {longest, sizeof(double)}));
  SLUICE_ASSIGN_OR_RETURN(const Eigen::MatrixXd filters, MelFilters(c, input.dim(2)));
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const Eigen::MatrixXd magnitudes =
      Eigen::MatrixXf::Map(Elements<float>(input), input.dim(2), frames).cast<double>().cwiseSqrt();
  const Eigen::MatrixXd logs = filters.lazyProduct(magnitudes).array().max(kLeastEnergy).log();
  Eigen::MatrixXf::Map(MutableElements<float>(*output), output->dim(2), frames) =
      CosineTransform(output->dim(2), filters.rows()).lazyProduct(logs).cast<float>();
  return absl::OkStatus();
}

}  // namespace

void RegisterSpectrogramKernels(KernelRegistry& kernels) {
  kernels.Add("AudioSpectrogram", ComputeSpectrogram);
  kernels.Add("Mfcc", ComputeMfcc);
}

}  // namespace sluice::internal
