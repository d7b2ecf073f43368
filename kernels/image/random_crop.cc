// Drawing a crop of an image that covers enough of an object. The roundings are TensorFlow's,
// since they decide which crop a seed gives.
#include <cmath>
#include <limits>

#include "core/threads/run_limits.h"
#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"
#include "kernels/random/philox.h"

namespace sluice::internal {
namespace {

struct PixelBox {
  float area() const {
    return static_cast<float>(std::max<int64_t>(bottom - top, 0) *
                              std::max<int64_t>(right - left, 0));
  }
  PixelBox Within(const PixelBox& other) const {
    return {std::max(top, other.top), std::max(left, other.left), std::min(bottom, other.bottom),
            std::min(right, other.right)};
  }

  int64_t top;
  int64_t left;
  int64_t bottom;
  int64_t right;
};

int64_t WholePixels(double size) { return static_cast<int64_t>(std::fmin(size, 0x1p31)); }

// A crop whose width is `ratio` times its height, with a share of the image's area within `shares`.
std::optional<PixelBox> DrawCrop(const PixelBox& image, float ratio, absl::Span<const float> shares,
                                 PhiloxStream& stream) {
  if (shares[0] > shares[1] || !std::isfinite(ratio) || image.area() == 0) return std::nullopt;
  const auto area_of = [&](float share) {
    return share * static_cast<float>(image.right) * static_cast<float>(image.bottom);
  };
  const auto height_for = [&](float area) {
    return WholePixels(std::rint(std::sqrt(area / ratio)));
  };
  const auto crop_of = [&](int64_t height) {
    return PixelBox{0, 0, height, WholePixels(std::rint(static_cast<float>(height) * ratio))};
  };
  const float least_area = area_of(shares[0]);
  const float most_area = area_of(shares[1]);
  int64_t tallest = height_for(most_area);
  if (crop_of(tallest).right > image.right) {
    tallest = WholePixels((static_cast<double>(image.right) + 0.5 - 1e-7F) / ratio);
    if (crop_of(tallest).right > image.right) --tallest;
  }
  tallest = std::min(tallest, image.bottom);
  int64_t height = std::min(height_for(least_area), tallest);
  if (height < tallest) height += stream.Below<uint32_t>(tallest - height + 1);
  if (crop_of(height).area() < least_area) ++height;
  if (crop_of(height).area() > most_area) --height;

  const PixelBox crop = crop_of(height);
  if (crop.area() < least_area || crop.area() > most_area || crop.area() == 0 ||
      crop.bottom > image.bottom || crop.right > image.right) {
    return std::nullopt;
  }
  const auto place = [&](int64_t slack) { return slack > 0 ? stream.Below<uint32_t>(slack) : 0; };
  const int64_t top = place(image.bottom - crop.bottom);
  const int64_t left = place(image.right - crop.right);
  return PixelBox{top, left, top + crop.bottom, left + crop.right};
}

class DistortedBoxKernel final : public RandomKernel {
 public:
  explicit DistortedBoxKernel(const Attrs& attrs)
      : RandomKernel(attrs),
        ratios_(attrs.get<std::vector<float>>("aspect_ratio_range")),
        shares_(attrs.get<std::vector<float>>("area_range")),
        attempts_(attrs.get<int64_t>("max_attempts")),
        least_covered_(attrs.get<float>("min_object_covered")),
        needs_boxes_(!attrs.get<bool>("use_image_if_no_bounding_boxes")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Dims size = ToDims(c.input(0));
    if (std::min(size[0], size[1]) < 0 ||
        std::max(size[0], size[1]) > std::numeric_limits<int32_t>::max()) {
      return InvalidArgument("image_size is %s, but must be from 0 to 2^31 - 1", Shape(size));
    }
    SLUICE_ASSIGN_OR_RETURN(const PixelBox crop, Search(c, {0, 0, size[0], size[1]}));
    const auto share = [&](int64_t edge, int axis) {
      return static_cast<float>(edge) / static_cast<float>(size[axis]);
    };
    c.SetOutput(2, Tensor::Of<float>({1, 1, 4}, {share(crop.top, 0), share(crop.left, 1),
                                                 share(crop.bottom, 0), share(crop.right, 1)}));
    const Tensor begin = Tensor::Vector<int64_t>({crop.top, crop.left, 0});
    const Tensor sizes =
        Tensor::Vector<int64_t>({crop.bottom - crop.top, crop.right - crop.left, -1});
    SLUICE_RETURN_IF_ERROR(SetOutput(c, 0, begin.Cast(OutputType(c, 0))));
    return SetOutput(c, 1, sizes.Cast(OutputType(c, 1)));
  }

 private:
  absl::StatusOr<std::vector<PixelBox>> Objects(const Tensor& boxes, const PixelBox& image) const {
    const absl::Span<const float> edges = boxes.values<float>();
    if (!std::ranges::all_of(edges, [](float edge) { return edge >= 0 && edge <= 1; })) {
      return InvalidArgument("bounding_boxes has a corner that is not from 0 to 1");
    }
    if (edges.empty() && needs_boxes_) {
      return InvalidArgument("bounding_boxes is empty, and use_image_if_no_bounding_boxes false");
    }
    if (edges.empty()) return std::vector{image};
    const auto edge = [&](size_t i) {
      return WholePixels(edges[i] * static_cast<float>(i % 2 == 0 ? image.bottom : image.right));
    };
    std::vector<PixelBox> objects;
    for (size_t i = 0; i < edges.size(); i += 4) {
      objects.push_back({edge(i), edge(i + 1), edge(i + 2), edge(i + 3)});
    }
    return objects;
  }

  // The whole image if no attempt succeeds.
  absl::StatusOr<PixelBox> Search(const KernelContext& c, const PixelBox& image) const {
    const float least = c.num_inputs() > 2 ? c.input(2).scalar<float>() : least_covered_;
    if (!(least >= 0)) return InvalidArgument("min_object_covered is %g, which is negative", least);
    SLUICE_ASSIGN_OR_RETURN(const std::vector<PixelBox> objects, Objects(c.input(1), image));
    PhiloxStream stream =
        c.num_inputs() > 3 ? PhiloxStream::FromSeeds(c.input(3)) : node_stream().Reserve(attempts_);
    for (int64_t attempt = 0; attempt < attempts_; ++attempt) {
      SLUICE_RETURN_IF_ERROR(RunLimits::Check());
      const float ratio = (stream.NextFloat() * (ratios_[1] - ratios_[0])) + ratios_[0];
      const std::optional<PixelBox> crop = DrawCrop(image, ratio, shares_, stream);
      if (crop && std::ranges::any_of(objects, [&](const PixelBox& object) {
            return object.area() > 0 && crop->Within(object).area() / object.area() >= least;
          })) {
        return *crop;
      }
    }
    return image;
  }

  std::vector<float> ratios_;
  std::vector<float> shares_;
  int64_t attempts_;
  float least_covered_;
  bool needs_boxes_;
};

}  // namespace

void RegisterRandomCropKernels(KernelRegistry& kernels) {
  kernels.Add<DistortedBoxKernel>("SampleDistortedBoundingBox");
  kernels.Add<DistortedBoxKernel>("SampleDistortedBoundingBoxV2");
  kernels.Add<DistortedBoxKernel>("StatelessSampleDistortedBoundingBox");
}

}  // namespace sluice::internal
