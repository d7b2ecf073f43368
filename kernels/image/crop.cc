// CropAndResize and its gradients.
#include <array>
#include <cmath>
#include <optional>

#include "kernels/image/registration.h"
#include "kernels/indices.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Where a point of a crop lies along one axis of its image.
struct GridLine {
  std::array<int64_t, 2> pixels;  // On either side.
  float fraction;                 // Of the way from the first to the second.
  std::array<float, 2> by_edge;   // The derivatives of its position by the two edges of the box.
};

// Nothing if it is outside the image.
std::optional<GridLine> PlaceGridLine(float low, float high, int64_t i, int64_t count,
                                      int64_t image_size, bool is_nearest) {
  const auto last = static_cast<float>(image_size - 1);
  const auto steps = static_cast<float>(count - 1);
  float at = count > 1 ? (low * last) + (static_cast<float>(i) * ((high - low) * last / steps))
                       : 0.5F * (low + high) * last;
  if (std::isnan(at) || at < 0 || at > last) return std::nullopt;
  if (is_nearest) at = std::round(at);
  const auto pixel = [&](float whole) {
    return std::min(static_cast<int64_t>(whole), image_size - 1);
  };
  const float share = count > 1 ? static_cast<float>(i) / steps : 0.5F;
  return GridLine{.pixels = {pixel(std::floor(at)), pixel(std::ceil(at))},
                  .fraction = at - std::floor(at),
                  .by_edge = {(1 - share) * last, share * last}};
}

struct CropPoint {
  int64_t result;                  // Where its channels start in the crops,
  std::array<int64_t, 4> corners;  // and where those of the pixels around it do, row by row.
  GridLine down;
  GridLine across;
};

float Lerp(float from, float to, float fraction) { return from + ((to - from) * fraction); }

struct CropGrid {
  // The boxes are input `first_input`, and the numbers of their images the next.
  static absl::StatusOr<CropGrid> Of(const KernelContext& c, int first_input, const Shape& images,
                                     const Shape& crops, bool is_nearest) {
    SLUICE_ASSIGN_OR_RETURN(Indices image_of,
                            Indices::FromInput(c, first_input + 1, images.dim(0)));
    const absl::Span<const float> boxes = c.input(first_input).values<float>();
    if (!std::ranges::all_of(boxes, [](float edge) { return std::isfinite(edge); })) {
      return InvalidArgument("boxes has a corner that is not a finite number");
    }
    return CropGrid{boxes, std::move(image_of), images, crops, is_nearest};
  }

  // Those of a box that lie within its image.
  void ForEachPoint(int64_t box, absl::FunctionRef<void(const CropPoint&)> visit) const {
    const auto place = [&](int axis, int64_t i) {
      return PlaceGridLine(boxes[(4 * box) + axis - 1], boxes[(4 * box) + axis + 1], i,
                           crops.dim(axis), images.dim(axis), is_nearest);
    };
    const int64_t channels = images.dim(3);
    for (int64_t y = 0; y < crops.dim(1) && channels > 0; ++y) {
      const std::optional<GridLine> down = place(1, y);
      for (int64_t x = 0; down && x < crops.dim(2); ++x) {
        const std::optional<GridLine> across = place(2, x);
        if (!across) continue;
        CropPoint point = {
            ((((box * crops.dim(1)) + y) * crops.dim(2)) + x) * channels, {}, *down, *across};
        for (int corner = 0; corner < 4; ++corner) {
          const int64_t line = (image_of[box] * images.dim(1)) + down->pixels[corner / 2];
          point.corners[corner] = ((line * images.dim(2)) + across->pixels[corner % 2]) * channels;
        }
        visit(point);
      }
    }
  }

  void ForEachBox(const KernelContext& c, absl::FunctionRef<void(int64_t)> visit) const {
    c.ParallelFor(crops.dim(0), 4 * crops.num_elements(1, 4), [&](int64_t begin, int64_t end) {
      for (int64_t box = begin; box < end; ++box) visit(box);
    });
  }

  absl::Span<const float> boxes;
  Indices image_of;
  Shape images;
  Shape crops;
  bool is_nearest;
};

bool TakesNearest(const Attrs& attrs) { return attrs.get<std::string>("method") == "nearest"; }

class CropKernel final : public Kernel {
 public:
  explicit CropKernel(const Attrs& attrs)
      : is_nearest_(TakesNearest(attrs)), outside_(attrs.get<float>("extrapolation_value")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const Tensor images, c.input(0).Cast(DType::kFloat));
    SLUICE_ASSIGN_OR_RETURN(const CropGrid grid,
                            CropGrid::Of(c, 1, images.shape(), c.output_shape(0), is_nearest_));
    SLUICE_ASSIGN_OR_RETURN(Tensor* const crops, c.AllocateOutput(0));
    auto* const out = MutableElements<float>(*crops);
    const int64_t crop_size = crops->shape().num_elements(1, 4);
    const int64_t channels = images.dim(3);
    grid.ForEachBox(c, [&](int64_t box) {
      std::fill_n(out + (box * crop_size), crop_size, outside_);
      grid.ForEachPoint(box, [&](const CropPoint& point) {
        for (int64_t k = 0; k < channels; ++k) {
          const auto at = [&](int corner) {
            return Elements<float>(images)[point.corners[corner] + k];
          };
          out[point.result + k] =
              is_nearest_ ? at(0)
                          : Lerp(Lerp(at(0), at(1), point.across.fraction),
                                 Lerp(at(2), at(3), point.across.fraction), point.down.fraction);
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  bool is_nearest_;
  float outside_;
};

class CropGradImageKernel final : public Kernel {
 public:
  explicit CropGradImageKernel(const Attrs& attrs) : is_nearest_(TakesNearest(attrs)) {}

  absl::Status Compute(KernelContext& c) const override {
    const Tensor& upstream = c.input(0);
    SLUICE_ASSIGN_OR_RETURN(const CropGrid grid,
                            CropGrid::Of(c, 1, c.output_shape(0), upstream.shape(), is_nearest_));
    SLUICE_ASSIGN_OR_RETURN(Tensor images, Tensor::Zeros(DType::kFloat, c.output_shape(0)));
    auto* const sums = MutableElements<float>(images);
    const int64_t channels = images.dim(3);
    const auto share_out = [&](const CropPoint& point) {
      const float* const dy = Elements<float>(upstream) + point.result;
      for (int corner = 0; corner < (is_nearest_ ? 1 : 4); ++corner) {
        const float weight = (corner / 2 == 1 ? point.down.fraction : 1 - point.down.fraction) *
                             (corner % 2 == 1 ? point.across.fraction : 1 - point.across.fraction);
        for (int64_t k = 0; k < channels; ++k) sums[point.corners[corner] + k] += weight * dy[k];
      }
    };
    // Boxes of one image may overlap, so threads share out the images.
    const int64_t batch = images.size() == 0 ? 0 : images.dim(0);
    c.ParallelFor(batch, 4 * upstream.size() / std::max<int64_t>(batch, 1),
                  [&](int64_t begin, int64_t end) {
                    for (int64_t box = 0; box < grid.image_of.size(); ++box) {
                      if (grid.image_of[box] >= begin && grid.image_of[box] < end)
                        grid.ForEachPoint(box, share_out);
                    }
                  });
    return SetOutput(c, 0, images.Cast(OutputType(c, 0)));
  }

 private:
  bool is_nearest_;
};

absl::Status CropGradBoxes(KernelContext& c) {
  const Tensor& upstream = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const Tensor images, c.input(1).Cast(DType::kFloat));
  SLUICE_ASSIGN_OR_RETURN(const CropGrid grid, CropGrid::Of(c, 2, images.shape(), upstream.shape(),
                                                            /*is_nearest=*/false));
  SLUICE_ASSIGN_OR_RETURN(Tensor boxes, Tensor::Zeros(DType::kFloat, c.output_shape(0)));
  auto* const edges = MutableElements<float>(boxes);
  grid.ForEachBox(c, [&](int64_t box) {
    grid.ForEachPoint(box, [&](const CropPoint& point) {
      float by_y = 0;
      float by_x = 0;
      for (int64_t k = 0; k < images.dim(3); ++k) {
        const auto at = [&](int corner) {
          return Elements<float>(images)[point.corners[corner] + k];
        };
        const float dy = Elements<float>(upstream)[point.result + k];
        by_y += dy * Lerp(at(2) - at(0), at(3) - at(1), point.across.fraction);
        by_x += dy * Lerp(at(1) - at(0), at(3) - at(2), point.down.fraction);
      }
      for (const int edge : {0, 1}) {
        edges[(4 * box) + (2 * edge)] += by_y * point.down.by_edge[edge];
        edges[(4 * box) + (2 * edge) + 1] += by_x * point.across.by_edge[edge];
      }
    });
  });
  return SetOutput(c, 0, std::move(boxes));
}

}  // namespace

void RegisterCropKernels(KernelRegistry& kernels) {
  kernels.Add<CropKernel>("CropAndResize");
  kernels.Add<CropGradImageKernel>("CropAndResizeGradImage");
  kernels.Add("CropAndResizeGradBoxes", CropGradBoxes);
}

}  // namespace sluice::internal
