// Kernels on the colors of images.
#include <array>
#include <cmath>
#include <limits>

#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

using Color = std::array<double, 3>;

// As a fraction of the circle that starts at red.
double HueOf(const Color& rgb) {
  const auto [red, green, blue] = rgb;
  const auto [least, greatest] = std::ranges::minmax(rgb);
  const double range = greatest - least;
  if (!(range > 0)) return 0;
  if (red == greatest) return ((green - blue) / range / 6) + (green < blue ? 1 : 0);
  return (green == greatest ? 2 + ((blue - red) / range) : 4 + ((red - green) / range)) / 6;
}

// The color of a hue whose channels reach from `least` to `greatest`.
Color ColorOfHue(double hue, double least, double greatest) {
  const double sixths = 6 * hue;
  Color rgb = {std::abs(sixths - 3) - 1, 2 - std::abs(sixths - 2), 2 - std::abs(sixths - 4)};
  for (double& channel : rgb) channel = std::lerp(least, greatest, std::clamp(channel, 0.0, 1.0));
  return rgb;
}

Color ToHsv(const Color& rgb, double /*setting*/) {
  const auto [least, greatest] = std::ranges::minmax(rgb);
  return {HueOf(rgb), greatest > 0 ? (greatest - least) / greatest : 0, greatest};
}

Color FromHsv(const Color& hsv, double /*setting*/) {
  const auto [hue, saturation, value] = hsv;
  return ColorOfHue(hue, value * (1 - saturation), value);
}

Color WithHueTurned(const Color& rgb, double turn) {
  const auto [least, greatest] = std::ranges::minmax(rgb);
  const double hue = HueOf(rgb) + turn;
  return ColorOfHue(hue - std::floor(hue), least, greatest);
}

Color WithSaturationScaled(const Color& rgb, double scale) {
  Color hsv = ToHsv(rgb, 0);
  hsv[1] = std::clamp(hsv[1] * scale, 0.0, 1.0);
  return FromHsv(hsv, 0);
}

using ColorChange = Color (*)(const Color& color, double setting);

template <typename T>
class ColorKernel final : public Kernel {
 public:
  ColorKernel(ColorChange change, const Attrs& /*attrs*/) : change_(change) {}

  absl::Status Compute(KernelContext& c) const override {
    const double setting = c.num_inputs() > 1 ? c.input(1).scalar<float>() : 0;
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const T* const from = Elements<T>(c.input(0));
    T* const to = MutableElements<T>(*output);
    c.ParallelFor(output->size() / 3, /*cost_per_item=*/40, [&](int64_t begin, int64_t end) {
      for (int64_t at = 3 * begin; at < 3 * end; at += 3) {
        std::ranges::copy(change_({from[at], from[at + 1], from[at + 2]}, setting), to + at);
      }
    });
    return absl::OkStatus();
  }

 private:
  ColorChange change_;
};

// The first version of the op has bounds for the result.
absl::Status AdjustContrast(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor images, c.input(0).Cast(DType::kDouble));
  const absl::Span<double> values = images.mutable_values<double>();
  if (values.empty()) return c.AllocateOutput(0).status();
  constexpr double kNoBound = std::numeric_limits<double>::infinity();
  const double factor = c.input(1).scalar<float>();
  const double least = c.num_inputs() > 2 ? c.input(2).scalar<float>() : -kNoBound;
  const double greatest = c.num_inputs() > 2 ? c.input(3).scalar<float>() : kNoBound;
  const int64_t channels = images.dim(-1);
  const int64_t pixels = images.dim(-3) * images.dim(-2);
  c.ParallelFor(images.size() / pixels, 2 * pixels, [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      double* const first = &values[(plane / channels * pixels * channels) + (plane % channels)];
      double mean = 0;
      for (int64_t i = 0; i < pixels; ++i) mean += first[i * channels];
      mean /= static_cast<double>(pixels);
      for (int64_t i = 0; i < pixels; ++i) {
        double& value = first[i * channels];
        value = std::max(std::min(((value - mean) * factor) + mean, greatest), least);
      }
    }
  });
  return SetOutput(c, 0, images.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterColorKernels(KernelRegistry& kernels) {
  for (const auto& [op, change] : {std::pair{"RGBToHSV", &ToHsv},
                                   {"HSVToRGB", FromHsv},
                                   {"AdjustHue", WithHueTurned},
                                   {"AdjustSaturation", WithSaturationScaled}}) {
    kernels.Add(op, {}, ForAllFloats<ColorKernel>(change));
  }
  kernels.Add("AdjustContrast", AdjustContrast);
  kernels.Add("AdjustContrastv2", AdjustContrast);
}

}  // namespace sluice::internal
