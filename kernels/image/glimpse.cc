// Cutting a window from each image, which may reach beyond its edges.
#include <cmath>

#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/philox.h"

namespace sluice::internal {
namespace {

enum class GlimpseNoise : uint8_t { kZero, kUniform, kGaussian };

GlimpseNoise NoiseOf(const Attrs& attrs) {
  const auto name = attrs.get<std::string>("noise");
  if (name == "zero") return GlimpseNoise::kZero;
  return name == "uniform" || attrs.get<bool>("uniform_noise") ? GlimpseNoise::kUniform
                                                               : GlimpseNoise::kGaussian;
}

// Noise has the range of each channel of the image, and if Gaussian its mean and variance too.
void FillWithNoise(GlimpseNoise noise, absl::Span<const float> image, size_t channels,
                   PhiloxStream& stream, absl::Span<float> glimpse) {
  for (size_t channel = 0; channel < std::min(channels, image.size()); ++channel) {
    float least = image[channel];
    float greatest = least;
    double sum = 0;
    double squares = 0;
    double count = 0;
    for (size_t i = channel; i < image.size(); i += channels, ++count) {
      least = std::min(least, image[i]);
      greatest = std::max(greatest, image[i]);
      sum += image[i];
      squares += double{image[i]} * image[i];
    }
    const double mean = sum / count;
    const double deviation = std::sqrt(std::max((squares / count) - (mean * mean), 0.0));
    for (size_t i = channel; i < glimpse.size(); i += channels) {
      const double value = noise == GlimpseNoise::kUniform
                               ? std::lerp(least, greatest, stream.NextFloat())
                               : mean + (deviation * stream.NextNormalPair<float>()[0]);
      glimpse[i] = std::max(std::min(static_cast<float>(value), greatest), least);
    }
  }
}

class GlimpseKernel final : public Kernel {
 public:
  GlimpseKernel(int version, const Attrs& attrs)
      : is_centered_(attrs.get<bool>("centered")),
        is_normalized_(attrs.get<bool>("normalized")),
        names_middle_(version == 1 || (is_centered_ && is_normalized_)),
        noise_(NoiseOf(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& images = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(Tensor glimpses, Tensor::Zeros(DType::kFloat, c.output_shape(0)));
    if (glimpses.size() == 0) return SetOutput(c, 0, std::move(glimpses));
    const int64_t image_size = images.shape().num_elements(1, 4);
    const int64_t glimpse_size = glimpses.shape().num_elements(1, 4);
    const int64_t channels = images.dim(3);
    const auto* const offsets = Elements<float>(c.input(2));
    PhiloxStream stream(0, 0);  // The op has no seed, and no state.
    for (int64_t n = 0; n < images.dim(0); ++n) {
      const auto image = images.values<float>().subspan(n * image_size, image_size);
      const auto glimpse = glimpses.mutable_values<float>().subspan(n * glimpse_size, glimpse_size);
      const Overlap down = OverlapAt(offsets[2 * n], images.dim(1), glimpses.dim(1));
      const Overlap across = OverlapAt(offsets[(2 * n) + 1], images.dim(2), glimpses.dim(2));
      if (noise_ != GlimpseNoise::kZero && down.size * across.size * channels < glimpse_size) {
        FillWithNoise(noise_, image, channels, stream, glimpse);
      }
      for (int64_t y = 0; y < down.size && across.size > 0; ++y) {
        std::copy_n(
            &image[(((down.in_image + y) * images.dim(2)) + across.in_image) * channels],
            across.size * channels,
            &glimpse[(((down.in_glimpse + y) * glimpses.dim(2)) + across.in_glimpse) * channels]);
      }
    }
    return SetOutput(c, 0, std::move(glimpses));
  }

 private:
  // The pixels of one axis that a glimpse shares with its image, and where they start in each.
  struct Overlap {
    int64_t in_image;
    int64_t in_glimpse;
    int64_t size;
  };

  Overlap OverlapAt(float offset, int64_t image_size, int64_t glimpse_size) const {
    const auto whole = static_cast<float>(image_size);
    if (is_normalized_) offset *= whole;
    if (is_centered_) offset = (names_middle_ ? offset / 2 : offset) + (whole / 2);
    if (names_middle_) offset -= static_cast<float>(glimpse_size) / 2;
    if (!(std::abs(offset) < 0x1p60F)) return {};
    const auto start = static_cast<int64_t>(offset);
    const int64_t first = std::max<int64_t>(start, 0);
    return {first, first - start,
            std::max<int64_t>(std::min(start + glimpse_size, image_size) - first, 0)};
  }

  bool is_centered_;
  bool is_normalized_;
  bool names_middle_;  // Whether an offset is that of a window's middle, or of its corner.
  GlimpseNoise noise_;
};

}  // namespace

void RegisterGlimpseKernels(KernelRegistry& kernels) {
  kernels.Add("ExtractGlimpse", {}, FactoryOf<GlimpseKernel>(/*version=*/1));
  kernels.Add("ExtractGlimpseV2", {}, FactoryOf<GlimpseKernel>(/*version=*/2));
}

}  // namespace sluice::internal
