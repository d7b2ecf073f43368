#include "kernels/summary/values.h"

#include <cfloat>
#include <cmath>

#include <absl/strings/str_cat.h>

#include "core/wire/tensor_bytes.h"
#include "core/words.h"
#include "kernels/image/codecs/codecs.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// The upper ends of TensorFlow's buckets, which grow by a tenth to either side of zero.
const std::vector<double>& BucketLimits() {
  static const auto& limits = *[] {
    std::vector<double> above = {1e-12};
    while (above.back() * 1.1 < 1e20) above.push_back(above.back() * 1.1);
    above.push_back(DBL_MAX);
    auto* const all = new std::vector<double>(above.size() + 1);
    std::ranges::transform(above.rbegin(), above.rend(), all->begin(), std::negate());
    all->insert(all->end(), above.begin(), above.end());
    return all;
  }();
  return limits;
}

// An image with negative values gets 128 for zero; any other gets 0. The largest size fills the
// range.
void ScaleToBytes(absl::Span<const float> image, absl::Span<const uint8_t> bad_color,
                  uint8_t* bytes) {
  const size_t channels = bad_color.size();
  const auto is_good = [&](size_t at) {
    return std::ranges::all_of(image.subspan(at, channels),
                               [](float x) { return std::isfinite(x); });
  };
  float least = 0;
  float most = 0;
  for (size_t at = 0; at < image.size(); at += channels) {
    if (!is_good(at)) continue;
    least = std::min(least, std::ranges::min(image.subspan(at, channels)));
    most = std::max(most, std::ranges::max(image.subspan(at, channels)));
  }
  const float largest = std::max(-least, most);
  const float range = least < 0 ? 127 : 255;
  const float scale = largest < 1e-6F ? 0 : range / largest;
  const float zero = least < 0 ? 128 : 0;
  for (size_t at = 0; at < image.size(); at += channels) {
    if (is_good(at)) {
      std::ranges::transform(image.subspan(at, channels), bytes + at,
                             [&](float x) { return static_cast<uint8_t>((x * scale) + zero); });
    } else {
      std::ranges::copy(bad_color, bytes + at);
    }
  }
}

// The first `count` images as uint8.
absl::StatusOr<Tensor> PixelsOf(const Tensor& images, int64_t count, const Tensor& bad_color) {
  if (images.dtype() == DType::kUInt8) return images;
  SLUICE_ASSIGN_OR_RETURN(const Tensor color, bad_color.Cast(DType::kUInt8));
  if (color.size() < images.dim(3)) return InvalidArgument("bad_color has too few channels");
  SLUICE_ASSIGN_OR_RETURN(const Tensor floats, images.Cast(DType::kFloat));
  SLUICE_ASSIGN_OR_RETURN(Tensor pixels, Tensor::Allocate(DType::kUInt8, images.shape()));
  const int64_t size = images.shape().num_elements(1, 4);
  for (int64_t i = 0; i < count; ++i) {
    ScaleToBytes(floats.values<float>().subspan(i * size, size),
                 color.values<uint8_t>().first(images.dim(3)),
                 MutableElements<uint8_t>(pixels) + (i * size));
  }
  return pixels;
}

proto::Summary::Value& AddValue(const std::string& tag, proto::Summary& summary) {
  proto::Summary::Value& value = *summary.add_value();
  value.set_tag(tag);
  return value;
}

}  // namespace

absl::Status AddScalars(const Tensor& tags, const Tensor& values, proto::Summary& summary) {
  if (tags.size() != values.size()) {
    return InvalidArgument("it has tags of shape %s for values of shape %s", tags.shape(),
                           values.shape());
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor floats, values.Cast(DType::kFloat));
  for (int64_t i = 0; i < tags.size(); ++i) {
    AddValue(Elements<std::string>(tags)[i], summary).set_simple_value(Elements<float>(floats)[i]);
  }
  return absl::OkStatus();
}

absl::Status AddHistogram(const std::string& tag, const Tensor& values, proto::Summary& summary) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor doubles, values.Cast(DType::kDouble));
  const std::vector<double>& limits = BucketLimits();
  std::vector<double> counts(limits.size());
  proto::Histogram histogram;
  histogram.set_min(DBL_MAX);
  histogram.set_max(-DBL_MAX);
  histogram.set_num(static_cast<double>(values.size()));
  for (const double x : doubles.values<double>()) {
    if (!std::isfinite(x))
      return InvalidArgument("the histogram %s has the value %f", Quoted(tag), x);
    ++counts[std::upper_bound(limits.begin(), limits.end() - 1, x) - limits.begin()];
    histogram.set_min(std::min(histogram.min(), x));
    histogram.set_max(std::max(histogram.max(), x));
    histogram.set_sum(histogram.sum() + x);
    histogram.set_sum_squares(histogram.sum_squares() + (x * x));
  }
  for (size_t i = 0; i < limits.size(); ++i) {
    // Empty buckets in a row are one.
    if (counts[i] == 0 && i + 1 < limits.size() && counts[i + 1] == 0) continue;
    histogram.add_bucket_limit(limits[i]);
    histogram.add_bucket(counts[i]);
  }
  *AddValue(tag, summary).mutable_histo() = std::move(histogram);
  return absl::OkStatus();
}

absl::Status AddImages(const std::string& tag, const Tensor& images, const ImageOptions& options,
                       proto::Summary& summary) {
  if (images.rank() != 4 || images.dim(3) == 2 || images.dim(3) > 4 ||
      images.shape().num_elements(1, 4) == 0) {
    return InvalidArgument(
        "the images have shape %s, but must be [batch, height, width, 1, 3 or 4]", images.shape());
  }
  const int64_t count = std::min(images.dim(0), options.most_images);
  SLUICE_ASSIGN_OR_RETURN(const Tensor pixels, PixelsOf(images, count, options.bad_color));
  for (int64_t i = 0; i < count; ++i) {
    const std::string own =
        options.most_images > 1 ? absl::StrCat(tag, "/image/", i) : tag + "/image";
    proto::Summary::Image& image = *AddValue(own, summary).mutable_image();
    SLUICE_ASSIGN_OR_RETURN(*image.mutable_encoded_image_string(),
                            EncodePng(pixels, i, /*compression=*/-1));
    image.set_height(static_cast<int32_t>(images.dim(1)));
    image.set_width(static_cast<int32_t>(images.dim(2)));
    image.set_colorspace(static_cast<int32_t>(images.dim(3)));
  }
  return absl::OkStatus();
}

absl::Status AddTensor(const std::string& tag, const Tensor& tensor, const std::string& metadata,
                       proto::Summary& summary) {
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, TensorToProtoBytes(tensor, StringLayout::kListed));
  proto::Summary::Value& value = AddValue(tag, summary);
  value.set_tensor(std::move(bytes));
  value.set_metadata(metadata);
  return absl::OkStatus();
}

absl::Status AddSerialized(const Tensor& summaries, proto::Summary& summary) {
  if (summaries.dtype() != DType::kString) {
    return InvalidArgument("a summary is a string, not %s", summaries.dtype());
  }
  for (const std::string& bytes : summaries.values<std::string>()) {
    if (!summary.MergeFromString(bytes))
      return InvalidArgument("a string is no serialised summary");
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
