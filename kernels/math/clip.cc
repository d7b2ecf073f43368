// Kernels that are linear in pieces, with settings that say where the pieces lie.
#include <cmath>

#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/math/combine.h"
#include "kernels/math/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class ClipKernel final : public Kernel {
 public:
  explicit ClipKernel(const Attrs& attrs)
      : minimum_(FindLoop<BinaryLoop>("Minimum", attrs.get<DType>("T"))),
        maximum_(FindLoop<BinaryLoop>("Maximum", attrs.get<DType>("T"))) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const clipped, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    Combine(c, minimum_, c.input(0), c.input(2), *clipped);
    Combine(c, maximum_, *clipped, c.input(1), *clipped);
    return absl::OkStatus();
  }

 private:
  BinaryLoop minimum_;
  BinaryLoop maximum_;
};

template <typename T>
class ComplexClipKernel final : public Kernel {
 public:
  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const clipped, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    T* const out = MutableElements<T>(*clipped);
    for (int64_t i = 0; i < clipped->size(); ++i) {
      const auto at = [&](int index) {
        return Elements<T>(c.input(index))[i % c.input(index).size()];
      };
      out[i] = {std::max(std::min(at(0).real(), at(2).real()), at(1).real()),
                std::max(std::min(at(0).imag(), at(2).imag()), at(1).imag())};
    }
    return absl::OkStatus();
  }
};

// Scales the first input where the last is not positive. LeakyRelu has one input for both.
template <typename T>
class LeakyReluKernel final : public Kernel {
 public:
  explicit LeakyReluKernel(const Attrs& attrs) : alpha_(attrs.get<float>("alpha")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const T* values = Elements<T>(c.input(0));
    const T* features = Elements<T>(c.input(c.num_inputs() - 1));
    T* scaled = MutableElements<T>(*output);
    c.ParallelFor(output->size(), 1, [=, alpha = alpha_](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) scaled[i] = values[i] * (features[i] > 0 ? 1 : alpha);
    });
    return absl::OkStatus();
  }

 private:
  T alpha_;
};

// Evenly spaced levels near [min, max], shifted so that 0 is one of them. The order of the
// operations is TensorFlow's, since it decides which way a value between two levels goes.
class QuantLevels {
 public:
  QuantLevels(float min, float max, float first, float last)
      : step_((max - min) / (last - first)), steps_per_unit_((last - first) / (max - min)) {
    const float zero = std::round(std::clamp(first - (min / step_), first, last));
    low_ = (first - zero) * step_;
    high_ = (last - zero) * step_;
    zero_ = std::floor((-low_ * steps_per_unit_) + 0.5F);
    // A range of [0, 0] is one that training has not set yet.
    is_unset_ = min == 0 && max == 0;
  }

  float Nearest(float x) const {
    if (is_unset_) return 0;
    const float above_low = std::max(std::min(x, high_), low_) - low_;
    return std::floor((above_low * steps_per_unit_) - zero_ + 0.5F) * step_;
  }
  bool IsBelow(float x) const { return !is_unset_ && x < low_; }
  bool IsAbove(float x) const { return !is_unset_ && x > high_; }

 private:
  float step_;
  float steps_per_unit_;
  float low_;
  float high_;
  float zero_;
  bool is_unset_;
};

// The gradient form has the gradients as an input in front.
class FakeQuantKernel final : public Kernel {
 public:
  FakeQuantKernel(bool is_gradient, const Attrs& attrs)
      : x_(is_gradient ? 1 : 0),
        first_level_(attrs.get<bool>("narrow_range") ? 1 : 0),
        last_level_(std::exp2(static_cast<float>(attrs.get<int64_t>("num_bits"))) - 1),
        min_(Tensor::Scalar(attrs.get<float>("min"))),
        max_(Tensor::Scalar(attrs.get<float>("max"))) {}

  absl::Status Compute(KernelContext& c) const override {
    const bool has_bounds = c.num_inputs() > x_ + 1;
    const absl::Span<const float> mins = (has_bounds ? c.input(x_ + 1) : min_).values<float>();
    const absl::Span<const float> maxes = (has_bounds ? c.input(x_ + 2) : max_).values<float>();
    std::vector<QuantLevels> channels;
    channels.reserve(mins.size());
    for (size_t i = 0; i < mins.size(); ++i) {
      channels.emplace_back(mins[i], maxes[i], first_level_, last_level_);
    }
    return x_ == 0 ? Quantize(c, channels) : DealGradients(c, channels);
  }

 private:
  static absl::Status Quantize(KernelContext& c, absl::Span<const QuantLevels> channels) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const auto* x = Elements<float>(c.input(0));
    auto* y = MutableElements<float>(*output);
    c.ParallelFor(output->size(), /*cost_per_item=*/8, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) y[i] = channels[i % channels.size()].Nearest(x[i]);
    });
    return absl::OkStatus();
  }

  static absl::Status DealGradients(KernelContext& c, absl::Span<const QuantLevels> channels) {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
    const auto* dy = Elements<float>(c.input(0));
    const auto* x = Elements<float>(c.input(1));
    auto* dx = MutableElements<float>(*output);
    std::vector<float> by_min(channels.size());
    std::vector<float> by_max(channels.size());
    for (int64_t i = 0; i < output->size(); ++i) {
      const size_t channel = i % channels.size();
      const bool is_below = channels[channel].IsBelow(x[i]);
      const bool is_above = channels[channel].IsAbove(x[i]);
      dx[i] = is_below || is_above ? 0 : dy[i];
      by_min[channel] += is_below ? dy[i] : 0;
      by_max[channel] += is_above ? dy[i] : 0;
    }
    if (c.num_outputs() == 1) return absl::OkStatus();
    c.SetOutput(1, Tensor::Of<float>(c.input(2).shape(), by_min));
    c.SetOutput(2, Tensor::Of<float>(c.input(3).shape(), by_max));
    return absl::OkStatus();
  }

  int x_;  // Which input is quantized.
  float first_level_;
  float last_level_;
  Tensor min_;
  Tensor max_;
};

}  // namespace

void RegisterClipKernels(KernelRegistry& kernels) {
  kernels.Add<ClipKernel>("ClipByValue");
  kernels.Add<ComplexClipKernel>("ClipByValue", kComplexTypes);
  kernels.Add("LeakyRelu", {}, ForAllFloats<LeakyReluKernel>());
  kernels.Add("LeakyReluGrad", {}, ForAllFloats<LeakyReluKernel>());
  for (const char* range : {"Args", "Vars", "VarsPerChannel"}) {
    const std::string op = std::string("FakeQuantWithMinMax") + range;
    kernels.Add(op, {}, FactoryOf<FakeQuantKernel>(/*is_gradient=*/false));
    kernels.Add(op + "Gradient", {}, FactoryOf<FakeQuantKernel>(/*is_gradient=*/true));
  }
}

}  // namespace sluice::internal
