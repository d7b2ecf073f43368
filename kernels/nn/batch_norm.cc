// Batch normalisation and its gradient.
#include <cmath>

#include "kernels/image_format.h"
#include "kernels/kernel_kit.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

// Passes over images that have their channels last. A function gets an element's position and its
// channel, and is inlined into a loop over the channels that the compiler vectorises.
template <typename T>
class ChannelPasses {
 public:
  ChannelPasses(const KernelContext& c, const Tensor& images)
      : c_(c),
        channels_(images.dim(-1)),
        pixels_(images.shape().num_elements(0, images.rank() - 1)) {}

  double pixels() const { return static_cast<double>(pixels_); }

  // Short sums are taken in T, and their totals in double.
  template <typename Term>
  std::vector<double> Sum(const Term& term) const {
    constexpr int64_t kPixelsPerPart = 256;
    const int64_t parts = channels_ == 0 ? 0 : DivideRoundingUp(pixels_, kPixelsPerPart);
    std::vector<T> part_sums(parts * channels_);
    c_.ParallelFor(parts, kPixelsPerPart * channels_, [&](int64_t begin, int64_t end) {
      const int64_t channels = channels_;
      for (int64_t pixel = begin * kPixelsPerPart; pixel < std::min(end * kPixelsPerPart, pixels_);
           ++pixel) {
        T* const sums = part_sums.data() + (pixel / kPixelsPerPart * channels);
        for (int64_t k = 0; k < channels; ++k) sums[k] += term((pixel * channels) + k, k);
      }
    });
    std::vector<double> totals(channels_);
    for (int64_t part = 0; part < parts; ++part) {
      for (int64_t k = 0; k < channels_; ++k) totals[k] += part_sums[(part * channels_) + k];
    }
    return totals;
  }

  template <typename Function>
  absl::StatusOr<Tensor> Map(const Function& element) const {
    SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(kDTypeOf<T>, {pixels_, channels_}));
    T* const out = MutableElements<T>(result);
    c_.ParallelFor(channels_ == 0 ? 0 : pixels_, channels_, [&](int64_t begin, int64_t end) {
      const int64_t channels = channels_;
      for (int64_t first = begin * channels; first < end * channels; first += channels) {
        for (int64_t k = 0; k < channels; ++k) out[first + k] = element(first + k, k);
      }
    });
    return result;
  }

  std::vector<T> PerChannel(absl::FunctionRef<double(int64_t)> value) const {
    std::vector<T> values(channels_);
    for (int64_t k = 0; k < channels_; ++k) values[k] = static_cast<T>(value(k));
    return values;
  }

 private:
  const KernelContext& c_;
  int64_t channels_;
  int64_t pixels_;
};

// A vector of either float type, as T.
template <typename T>
absl::StatusOr<std::vector<T>> ChannelInput(const KernelContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor values, c.input(index).Cast(kDTypeOf<T>));
  return std::vector<T>(Elements<T>(values), Elements<T>(values) + values.size());
}

template <typename T>
absl::Status SetChannelOutput(KernelContext& c, int index, const std::vector<T>& values) {
  return SetOutput(c, index, Tensor::Vector<T>(values).Cast(OutputType(c, index)));
}

absl::Status SetUnusedOutputs(KernelContext& c, int first) {
  for (int i = first; i < c.num_outputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, Tensor::Zeros(OutputType(c, i), c.output_shape(i))));
  }
  return absl::OkStatus();
}

template <typename T>
struct Moments {
  std::vector<T> mean;
  std::vector<T> variance;
};

template <typename T>
absl::StatusOr<Moments<T>> GivenMoments(const KernelContext& c, int first_input) {
  Moments<T> moments;
  SLUICE_ASSIGN_OR_RETURN(moments.mean, ChannelInput<T>(c, first_input));
  SLUICE_ASSIGN_OR_RETURN(moments.variance, ChannelInput<T>(c, first_input + 1));
  return moments;
}

// In two passes, since a sum of squares would cancel. Those of an empty batch are NaN.
template <typename T>
Moments<T> BatchMoments(const ChannelPasses<T>& passes, const T* x) {
  const std::vector<double> sums = passes.Sum([x](int64_t i, int64_t /*k*/) { return x[i]; });
  std::vector<T> mean = passes.PerChannel([&](int64_t k) { return sums[k] / passes.pixels(); });
  const std::vector<double> squares = passes.Sum(
      [x, m = mean.data()](int64_t i, int64_t k) { return (x[i] - m[k]) * (x[i] - m[k]); });
  return {std::move(mean),
          passes.PerChannel([&](int64_t k) { return squares[k] / passes.pixels(); })};
}

template <typename T>
absl::StatusOr<Tensor> Normalize(const ChannelPasses<T>& passes, const T* x,
                                 const Moments<T>& moments, double epsilon,
                                 const std::vector<T>& scale, const std::vector<T>& offset) {
  const std::vector<T> gain = passes.PerChannel(
      [&](int64_t k) { return scale[k] / std::sqrt(moments.variance[k] + epsilon); });
  return passes.Map([x, m = moments.mean.data(), g = gain.data(), b = offset.data()](
                        int64_t i, int64_t k) { return ((x[i] - m[k]) * g[k]) + b[k]; });
}

template <typename T>
class BatchNormKernel final : public Kernel {
 public:
  explicit BatchNormKernel(const Attrs& attrs)
      : format_(attrs),
        epsilon_(attrs.get<float>("epsilon")),
        batch_share_(attrs.get<float>("exponential_avg_factor")),
        is_training_(attrs.get<bool>("is_training")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, format_.Read(c, 0));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<T> scale, ChannelInput<T>(c, 1));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<T> offset, ChannelInput<T>(c, 2));
    SLUICE_ASSIGN_OR_RETURN(const Moments<T> given, GivenMoments<T>(c, 3));
    const ChannelPasses<T> passes(c, x);
    const Moments<T> used = is_training_ ? BatchMoments(passes, Elements<T>(x)) : given;
    const Moments<T> moving = is_training_ ? MovingMoments(passes, given, used) : given;
    int output = 1;
    for (const auto* values : {&moving.mean, &moving.variance, &used.mean, &used.variance}) {
      SLUICE_RETURN_IF_ERROR(SetChannelOutput(c, output++, *values));
    }
    SLUICE_RETURN_IF_ERROR(SetUnusedOutputs(c, output));
    return format_.Write(c, Normalize(passes, Elements<T>(x), used, epsilon_, scale, offset));
  }

 private:
  // The moving variance is the unbiased one. With a share of 1, the old moments may be empty.
  Moments<T> MovingMoments(const ChannelPasses<T>& passes, const Moments<T>& old,
                           const Moments<T>& batch) const {
    const auto blend = [&](const std::vector<T>& before, const std::vector<T>& now, double factor) {
      return passes.PerChannel([&](int64_t k) {
        const double kept = batch_share_ == 1 ? 0 : (1 - batch_share_) * before[k];
        return kept + (batch_share_ * factor * now[k]);
      });
    };
    const double unbias = passes.pixels() / std::max(passes.pixels() - 1, 1.0);
    return {blend(old.mean, batch.mean, 1), blend(old.variance, batch.variance, unbias)};
  }

  ImageFormat format_;
  double epsilon_;
  double batch_share_;
  bool is_training_;
};

template <typename T>
class BatchNormGradKernel final : public Kernel {
 public:
  explicit BatchNormGradKernel(const Attrs& attrs)
      : format_(attrs),
        epsilon_(attrs.get<float>("epsilon")),
        is_training_(attrs.get<bool>("is_training")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor upstream, format_.Read(c, 0));
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, format_.Read(c, 1));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<T> scale, ChannelInput<T>(c, 2));
    SLUICE_ASSIGN_OR_RETURN(const Moments<T> moments, GivenMoments<T>(c, 3));
    const ChannelPasses<T> passes(c, images);
    const T* const dy = Elements<T>(upstream);
    const T* const x = Elements<T>(images);
    const T* const mean = moments.mean.data();
    const auto precision = [&](int64_t k) { return 1 / (moments.variance[k] + epsilon_); };

    const std::vector<double> sums = passes.Sum([=](int64_t i, int64_t /*k*/) { return dy[i]; });
    const std::vector<double> products =
        passes.Sum([=](int64_t i, int64_t k) { return dy[i] * (x[i] - mean[k]); });
    const std::vector<T> of_scale = passes.PerChannel([&](int64_t k) {
      return passes.pixels() == 0 ? 0 : products[k] * std::sqrt(precision(k));
    });
    SLUICE_RETURN_IF_ERROR(SetChannelOutput(c, 1, of_scale));
    SLUICE_RETURN_IF_ERROR(SetChannelOutput(c, 2, sums));
    SLUICE_RETURN_IF_ERROR(SetUnusedOutputs(c, 3));

    const std::vector<T> gain =
        passes.PerChannel([&](int64_t k) { return scale[k] * std::sqrt(precision(k)); });
    if (!is_training_) {
      return format_.Write(
          c, passes.Map([dy, g = gain.data()](int64_t i, int64_t k) { return dy[i] * g[k]; }));
    }
    // The batch's moments move with x, which takes the line that best fits dy out of it.
    const std::vector<T> level =
        passes.PerChannel([&](int64_t k) { return sums[k] / passes.pixels(); });
    const std::vector<T> slope =
        passes.PerChannel([&](int64_t k) { return products[k] * precision(k) / passes.pixels(); });
    return format_.Write(c, passes.Map([=, g = gain.data(), a = level.data(), b = slope.data()](
                                           int64_t i, int64_t k) {
      return (dy[i] - a[k] - (b[k] * (x[i] - mean[k]))) * g[k];
    }));
  }

 private:
  ImageFormat format_;
  double epsilon_;
  bool is_training_;
};

template <typename T>
class GlobalNormalizationKernel final : public Kernel {
 public:
  explicit GlobalNormalizationKernel(const Attrs& attrs)
      : epsilon_(attrs.get<float>("variance_epsilon")),
        is_scaled_(attrs.get<bool>("scale_after_normalization")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& x = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const Moments<T> moments, GivenMoments<T>(c, 1));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<T> offset, ChannelInput<T>(c, 3));
    SLUICE_ASSIGN_OR_RETURN(std::vector<T> scale, ChannelInput<T>(c, 4));
    if (!is_scaled_) std::ranges::fill(scale, 1);
    SLUICE_ASSIGN_OR_RETURN(const Tensor y, Normalize(ChannelPasses<T>(c, x), Elements<T>(x),
                                                      moments, epsilon_, scale, offset));
    return SetOutput(c, 0, y.Reshaped(x.shape()));
  }

 private:
  double epsilon_;
  bool is_scaled_;
};

}  // namespace

void RegisterBatchNormKernels(KernelRegistry& kernels) {
  for (const std::string version : {"", "V2", "V3"}) {
    kernels.Add("FusedBatchNorm" + version, {}, ForAllFloats<BatchNormKernel>());
    kernels.Add("FusedBatchNormGrad" + version, {}, ForAllFloats<BatchNormGradKernel>());
  }
  kernels.Add("BatchNormWithGlobalNormalization", {}, ForAllFloats<GlobalNormalizationKernel>());
}

}  // namespace sluice::internal
