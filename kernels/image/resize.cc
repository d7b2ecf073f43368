// Resizing images, down the columns and then along the rows.
#include "kernels/blocks.h"
#include "kernels/image/registration.h"
#include "kernels/image/resampling.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// `source` is rows of `width` elements, of which `result` becomes the weighted sum.
template <typename T>
void Blend(const Samples& samples, const T* source, int64_t width, T* result) {
  std::fill_n(result, width, T{0});
  for (const Sample& sample : samples) {
    const T* const row = source + (sample.source * width);
    const T weight = sample.weight;
    for (int64_t i = 0; i < width; ++i) result[i] += weight * row[i];
  }
}

template <typename T>
absl::StatusOr<Tensor> Resample(const KernelContext& c, const Resampling& down,
                                const Resampling& across) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor images, c.input(0).Cast(kDTypeOf<T>));
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(kDTypeOf<T>, c.output_shape(0)));
  T* const out = MutableElements<T>(result);
  const int64_t channels = images.dim(3);
  const int64_t line_size = images.dim(2) * channels;
  const auto resample_lines = [&](int64_t begin, int64_t end) {
    std::vector<T> blended(line_size);
    T* pixel = out + (begin * result.dim(2) * channels);
    for (int64_t line = begin; line < end; ++line) {
      const T* const image =
          Elements<T>(images) + (line / result.dim(1) * images.dim(1) * line_size);
      Blend(down[line % result.dim(1)], image, line_size, blended.data());
      for (const Samples& samples : across) {
        Blend(samples, blended.data(), channels, pixel);
        pixel += channels;
      }
    }
  };
  c.ParallelFor(result.dim(0) * result.dim(1), 4 * (line_size + (result.dim(2) * channels)),
                resample_lines);
  return result.Cast(OutputType(c, 0));
}

// For any dtype, where each position has one sample.
absl::Status CopyNearest(KernelContext& c, const Resampling& down, const Resampling& across) {
  const Tensor& images = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0));
  const RowCopier copy_pixel(images.dtype(), {images.dim(3)});
  const int64_t height = result->dim(1);
  const int64_t width = result->dim(2);
  c.ParallelFor(
      result->dim(0) * height, width * (images.dim(3) + 8), [&](int64_t begin, int64_t end) {
        for (int64_t line = begin; line < end; ++line) {
          const int64_t from = (line / height * images.dim(1)) + down[line % height].front().source;
          for (int64_t x = 0; x < width; ++x) {
            copy_pixel(images, (from * images.dim(2)) + across[x].front().source, *result,
                       (line * width) + x);
          }
        }
      });
  return absl::OkStatus();
}

class ResizeKernel final : public Kernel {
 public:
  ResizeKernel(ResizeMethod method, bool is_gradient, const Attrs& attrs)
      : settings_{.method = method,
                  .align_corners = attrs.get<bool>("align_corners"),
                  .half_pixel_centers = attrs.get<bool>("half_pixel_centers")},
        is_gradient_(is_gradient) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.output_shape(0).num_elements() == 0) return c.AllocateOutput(0).status();
    SLUICE_ASSIGN_OR_RETURN(const Resampling down, Along(c, 1));
    SLUICE_ASSIGN_OR_RETURN(const Resampling across, Along(c, 2));
    if (settings_.method == ResizeMethod::kNearest && !is_gradient_) {
      return CopyNearest(c, down, across);
    }
    const DType dtype = OutputType(c, 0);
    return SetOutput(c, 0,
                     dtype == DType::kDouble || IsInteger(dtype)
                         ? Resample<double>(c, down, across)
                         : Resample<float>(c, down, across));
  }

 private:
  absl::StatusOr<Resampling> Along(const KernelContext& c, int axis) const {
    const int64_t given = c.input(0).dim(axis);
    const int64_t wanted = c.output_shape(0).dim(axis);
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(wanted, "pixels along an axis", {sizeof(Samples)}));
    if (!is_gradient_) return PlanResampling(settings_, given, wanted);
    return Reversed(PlanResampling(settings_, wanted, given), wanted);
  }

  ResizeSettings settings_;
  bool is_gradient_;
};

// The op and its gradient both have the scale and the translation as inputs 2 and 3.
class ScaleAndTranslateKernel final : public Kernel {
 public:
  ScaleAndTranslateKernel(bool is_gradient, const Attrs& attrs)
      : is_gradient_(is_gradient),
        filter_(FilterNamed(attrs.get<std::string>("kernel_type"))),
        antialias_(attrs.get<bool>("antialias")) {}

  absl::Status Compute(KernelContext& c) const override {
    if (c.output_shape(0).num_elements() == 0) return c.AllocateOutput(0).status();
    SLUICE_ASSIGN_OR_RETURN(const Resampling down, Along(c, 1));
    SLUICE_ASSIGN_OR_RETURN(const Resampling across, Along(c, 2));
    return SetOutput(c, 0, Resample<float>(c, down, across));
  }

 private:
  absl::StatusOr<Resampling> Along(const KernelContext& c, int axis) const {
    const Scaling scaling = {.filter = filter_,
                             .antialias = antialias_,
                             .scale = Elements<float>(c.input(2))[axis - 1],
                             .translation = Elements<float>(c.input(3))[axis - 1]};
    if (!(scaling.scale > 0)) {
      return InvalidArgument("scale has %g, but must be positive", scaling.scale);
    }
    const int64_t given = c.input(0).dim(axis);
    const int64_t wanted = c.output_shape(0).dim(axis);
    if (!is_gradient_) return PlanScaling(scaling, given, wanted);
    SLUICE_ASSIGN_OR_RETURN(const Resampling forward, PlanScaling(scaling, wanted, given));
    return Reversed(forward, wanted);
  }

  bool is_gradient_;
  ResamplingFilter filter_;
  bool antialias_;
};

}  // namespace

void RegisterResizeKernels(KernelRegistry& kernels) {
  const auto add = [&](ResizeMethod method, const char* op, const char* grad_op) {
    kernels.Add(op, {}, FactoryOf<ResizeKernel>(method, /*is_gradient=*/false));
    kernels.Add(grad_op, {}, FactoryOf<ResizeKernel>(method, /*is_gradient=*/true));
  };
  add(ResizeMethod::kArea, "ResizeArea", "_ResizeAreaGrad");
  add(ResizeMethod::kBicubic, "ResizeBicubic", "ResizeBicubicGrad");
  add(ResizeMethod::kBilinear, "ResizeBilinear", "ResizeBilinearGrad");
  add(ResizeMethod::kNearest, "ResizeNearestNeighbor", "ResizeNearestNeighborGrad");
  kernels.Add("ScaleAndTranslate", {}, FactoryOf<ScaleAndTranslateKernel>(/*is_gradient=*/false));
  kernels.Add("ScaleAndTranslateGrad", {},
              FactoryOf<ScaleAndTranslateKernel>(/*is_gradient=*/true));
}

}  // namespace sluice::internal
