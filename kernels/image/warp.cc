// Warping images by projective transforms. Coordinates are worked out in float32, since
// TensorFlow's rounding there decides which pixels are read.
#include <cmath>

#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Each takes a coordinate to one within an axis of `size` pixels, or leaves it outside.
using EdgeRule = float (*)(float at, float size);

float LeftOutside(float at, float /*size*/) { return at; }
float NearestInside(float at, float size) { return std::max(std::min(at, size - 1), 0.0F); }

float ReflectedInside(float at, float size) {
  const float period = 2 * size;
  if (at < 0 || at > size - 1) at -= period * std::trunc(at / period);
  if (at < 0) return NearestInside(at < -size ? at + period : -at - 1, size);
  return NearestInside(at >= size ? period - at - 1 : at, size);
}

float WrappedInside(float at, float size) {
  if (size <= 1) return 0;
  const float laps = std::trunc(at / (size - 1));
  if (at < 0) return NearestInside(at + (size * (1 - laps)), size);
  return NearestInside(at > size - 1 ? at - (size * laps) : at, size);
}

EdgeRule EdgeRuleNamed(const std::string& name) {
  if (name == "REFLECT") return ReflectedInside;
  if (name == "WRAP") return WrappedInside;
  return name == "NEAREST" ? NearestInside : LeftOutside;
}

// One image, which has `outside` in each channel of every pixel beyond its edges.
template <typename T>
struct PaddedImage {
  const T* Pixel(float y, float x) const {
    const bool is_inside = y >= 0 && x >= 0 && double{y} < static_cast<double>(height) &&
                           double{x} < static_cast<double>(width);
    if (!is_inside) return outside;
    return pixels + (((static_cast<int64_t>(y) * width) + static_cast<int64_t>(x)) * channels);
  }

  void Interpolate(float y, float x, T* result) const {
    const float top = std::floor(y);
    const float left = std::floor(x);
    const std::array corners = {Pixel(top, left), Pixel(top, left + 1), Pixel(top + 1, left),
                                Pixel(top + 1, left + 1)};
    for (int64_t i = 0; i < channels; ++i) {
      const T upper = ((left + 1 - x) * corners[0][i]) + ((x - left) * corners[1][i]);
      const T lower = ((left + 1 - x) * corners[2][i]) + ((x - left) * corners[3][i]);
      result[i] = ((top + 1 - y) * upper) + ((y - top) * lower);
    }
  }

  const T* pixels;
  const T* outside;
  int64_t height;
  int64_t width;
  int64_t channels;
};

class ProjectiveTransformKernel final : public Kernel {
 public:
  explicit ProjectiveTransformKernel(const Attrs& attrs)
      : interpolates_(attrs.get<std::string>("interpolation") == "BILINEAR"),
        edge_rule_(EdgeRuleNamed(attrs.get<std::string>("fill_mode"))) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.output_shape(0).num_elements() == 0) return c.AllocateOutput(0).status();
    // As in TensorFlow, interpolation is in float32 for every dtype.
    const bool fits_float = interpolates_ || DTypeSize(c.input(0).dtype()) < sizeof(float) ||
                            c.input(0).dtype() == DType::kFloat;
    SLUICE_ASSIGN_OR_RETURN(const Tensor warped, fits_float ? Warp<float>(c) : Warp<double>(c));
    return SetOutput(c, 0, warped.Cast(OutputType(c, 0)));
  }

 private:
  template <typename T>
  absl::StatusOr<Tensor> Warp(const KernelContext& c) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, c.input(0).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(Tensor warped, Tensor::Allocate(kDTypeOf<T>, c.output_shape(0)));
    SLUICE_ASSIGN_OR_RETURN(
        Tensor fill, (c.num_inputs() > 3 ? c.input(3) : Tensor::Scalar(0)).Cast(OutputType(c, 0)));
    SLUICE_ASSIGN_OR_RETURN(fill, fill.Cast(kDTypeOf<T>));
    const std::vector<T> outside(images.dim(3), fill.scalar<T>());
    const int64_t height = warped.dim(1);
    const int64_t line_size = warped.dim(2) * warped.dim(3);
    T* const out = MutableElements<T>(warped);
    c.ParallelFor(warped.dim(0) * height, 16 * line_size, [&](int64_t begin, int64_t end) {
      for (int64_t line = begin; line < end; ++line) {
        const int64_t n = line / height;
        const PaddedImage<T> image = {Elements<T>(images) + (n * images.shape().num_elements(1, 4)),
                                      outside.data(), images.dim(1), images.dim(2), images.dim(3)};
        WarpLine(image, Elements<float>(c.input(1)) + (8 * (n % c.input(1).dim(0))),
                 static_cast<float>(line % height), warped.dim(2), out + (line * line_size));
      }
    });
    return warped;
  }

  template <typename T>
  void WarpLine(const PaddedImage<T>& image, const float* m, float y, int64_t width,
                T* pixel) const {
    for (int64_t column = 0; column < width; ++column, pixel += image.channels) {
      const auto x = static_cast<float>(column);
      const float depth = (m[6] * x) + (m[7] * y) + 1;
      const float from_x =
          edge_rule_(((m[0] * x) + (m[1] * y) + m[2]) / depth, static_cast<float>(image.width));
      const float from_y =
          edge_rule_(((m[3] * x) + (m[4] * y) + m[5]) / depth, static_cast<float>(image.height));
      if (depth == 0) {
        std::copy_n(image.outside, image.channels, pixel);
      } else if (interpolates_) {
        image.Interpolate(from_y, from_x, pixel);
      } else {
        std::copy_n(image.Pixel(std::round(from_y), std::round(from_x)), image.channels, pixel);
      }
    }
  }

  bool interpolates_;
  EdgeRule edge_rule_;
};

}  // namespace

void RegisterWarpKernels(KernelRegistry& kernels) {
  kernels.Add<ProjectiveTransformKernel>("ImageProjectiveTransformV2");
  kernels.Add<ProjectiveTransformKernel>("ImageProjectiveTransformV3");
}

}  // namespace sluice::internal
