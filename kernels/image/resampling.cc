#include "kernels/image/resampling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/memory/memory_budget.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

// Keys's cubic kernel, at a distance of at most 2.
float CubicWeight(double a, double distance) {
  const double x = std::abs(distance);
  return static_cast<float>(x <= 1 ? ((((a + 2) * x) - (a + 3)) * x * x) + 1
                                   : a * ((((x - 5) * x + 8) * x) - 4));
}

template <int kRadius>
float LanczosWeight(float distance) {
  if (distance > kRadius) return 0;
  if (distance <= 1e-3F) return 1;
  const float angle = std::numbers::pi_v<float> * distance;
  return kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

float GaussianWeight(float x) { return x < 1.5F ? std::exp(-2 * x * x) : 0; }
float TriangleWeight(float x) { return std::max(1 - x, 0.0F); }
float KeysWeight(float x) { return x < 2 ? CubicWeight(-0.5, x) : 0; }

float BoxWeight(float x) {
  if (x == 0.5F) return 0.5F;
  return x < 0.5F ? 1 : 0;
}

// Mitchell and Netravali's cubic, with B = C = 1/3.
float MitchellWeight(float x) {
  if (x < 1) return ((((21 * x) - 36) * x * x) + 16) / 18;
  return x < 2 ? ((((((-7 * x) + 36) * x) - 60) * x) + 32) / 18 : 0;
}

class AxisSampler {
 public:
  AxisSampler(const ResizeSettings& settings, int64_t from_size, int64_t to_size)
      : settings_(settings), last_(from_size - 1) {
    const int64_t ends = settings.align_corners && to_size > 1 ? 1 : 0;
    scale_ = static_cast<float>(from_size - ends) / static_cast<float>(to_size - ends);
  }

  Samples At(int64_t position) const {
    const auto i = static_cast<float>(position);
    const float shift = settings_.half_pixel_centers ? 0.5F : 0;
    const float scaled = (i + shift) * scale_;
    switch (settings_.method) {
      case ResizeMethod::kArea:
        return Area(scaled, (i + 1) * scale_);
      case ResizeMethod::kBicubic:
        return Cubic(scaled - shift);
      case ResizeMethod::kBilinear:
        return Linear(scaled - shift);
      case ResizeMethod::kNearest:
        break;
    }
    return {{Clamped(settings_.align_corners ? std::round(scaled) : std::floor(scaled)), 1}};
  }

 private:
  int64_t Clamped(float pixel) const {
    return std::clamp<int64_t>(static_cast<int64_t>(pixel), 0, last_);
  }

  Samples Area(float begin, float end) const {
    if (end <= begin) return {{Clamped(begin), 1}};
    Samples samples;
    for (auto pixel = static_cast<int64_t>(begin); pixel < static_cast<int64_t>(std::ceil(end));
         ++pixel) {
      const auto left = static_cast<float>(pixel);
      samples.push_back(
          {Clamped(left), (std::min(left + 1, end) - std::max(left, begin)) / scale_});
    }
    return samples;
  }

  Samples Linear(float at) const {
    const float fraction = at - std::floor(at);
    return {{Clamped(std::floor(at)), 1 - fraction}, {Clamped(std::ceil(at)), fraction}};
  }

  // With half-pixel centres, what lies outside is left out; without, the border is repeated.
  Samples Cubic(float at) const {
    constexpr float kSteps = 1024;  // TensorFlow reads its weights from a table this fine.
    const float whole = std::floor(at);
    const float fraction = std::rint((at - whole) * kSteps) / kSteps;
    const bool drops_outside = settings_.half_pixel_centers;
    Samples samples;
    float total = 0;
    for (const float step : {-1.0F, 0.0F, 1.0F, 2.0F}) {
      const int64_t pixel = Clamped(whole + step);
      if (drops_outside && pixel != static_cast<int64_t>(whole + step)) continue;
      samples.push_back({pixel, CubicWeight(drops_outside ? -0.5 : -0.75, step - fraction)});
      total += samples.back().weight;
    }
    if (drops_outside) {
      for (Sample& sample : samples) sample.weight /= total;
    }
    return samples;
  }

  ResizeSettings settings_;
  int64_t last_;
  float scale_;
};

}  // namespace

Resampling PlanResampling(const ResizeSettings& settings, int64_t from_size, int64_t to_size) {
  const AxisSampler sampler(settings, from_size, to_size);
  Resampling resampling(to_size);
  for (int64_t i = 0; i < to_size; ++i) resampling[i] = sampler.At(i);
  return resampling;
}

ResamplingFilter FilterNamed(absl::string_view name) {
  if (name == "lanczos1") return {1, LanczosWeight<1>};
  if (name == "lanczos3") return {3, LanczosWeight<3>};
  if (name == "lanczos5") return {5, LanczosWeight<5>};
  if (name == "gaussian") return {1.5F, GaussianWeight};
  if (name == "box") return {1, BoxWeight};
  if (name == "triangle") return {1, TriangleWeight};
  return {2, name == "keyscubic" ? KeysWeight : MitchellWeight};
}

absl::StatusOr<Resampling> PlanScaling(const Scaling& scaling, int64_t from_size, int64_t to_size) {
  const float step = 1 / scaling.scale;
  const float widening = scaling.antialias ? std::max(step, 1.0F) : 1;
  const float reach = scaling.filter.radius * widening;
  const auto size = static_cast<float>(from_size);
  const auto pixel = [&](float at) {
    return std::min(static_cast<int64_t>(std::clamp(at, 0.0F, size)), from_size - 1);
  };
  SLUICE_RETURN_IF_ERROR(
      CheckRoomFor(to_size, "pixels along an axis", {pixel(2 * reach) + 4, sizeof(Sample)}));
  Resampling resampling(to_size);
  for (int64_t i = 0; i < to_size && from_size > 0; ++i) {
    const float middle = ((static_cast<float>(i) + 0.5F) * step) - (step * scaling.translation);
    if (!(middle >= 0 && middle <= size)) continue;
    float total = 0;
    const int64_t last = pixel(std::floor(middle + reach - 0.5F));
    for (int64_t source = pixel(std::ceil(middle - reach - 0.5F)); source <= last; ++source) {
      const float distance = (static_cast<float>(source) + 0.5F - middle) * (1 / widening);
      resampling[i].push_back({source, scaling.filter.weight(std::abs(distance))});
      total += resampling[i].back().weight;
    }
    if (std::abs(total) < 1000 * std::numeric_limits<float>::min()) resampling[i].clear();
    for (Sample& sample : resampling[i]) sample.weight /= total;
  }
  return resampling;
}

Resampling Reversed(const Resampling& resampling, int64_t from_size) {
  Resampling reversed(from_size);
  for (int64_t i = 0; i < std::ssize(resampling); ++i) {
    for (const Sample& sample : resampling[i])
      reversed[sample.source].push_back({i, sample.weight});
  }
  return reversed;
}

}  // namespace sluice::internal
