// Resizing along one axis, as a sparse matrix.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/container/inlined_vector.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice::internal {

enum class ResizeMethod : uint8_t { kArea, kBicubic, kBilinear, kNearest };

struct ResizeSettings {
  ResizeMethod method;
  bool align_corners;
  bool half_pixel_centers;
};

struct Sample {
  int64_t source;
  float weight;
};
using Samples = absl::InlinedVector<Sample, 4>;

// For each position of the result, those of the source that it is a weighted sum of.
using Resampling = std::vector<Samples>;

// Both sizes are positive. Positions are worked out in float32, since TensorFlow's rounding there
// decides which pixels are read.
Resampling PlanResampling(const ResizeSettings& settings, int64_t from_size, int64_t to_size);

// A weight for each distance up to `radius`, in pixels.
struct ResamplingFilter {
  float radius;
  float (*weight)(float distance);
};
// For each kernel_type of ScaleAndTranslate.
ResamplingFilter FilterNamed(absl::string_view name);

// Position x of the source goes to x * scale + translation. With `antialias`, a filter that shrinks
// an image is widened to take in every pixel.
struct Scaling {
  ResamplingFilter filter;
  bool antialias;
  float scale;  // Positive.
  float translation;
};
absl::StatusOr<Resampling> PlanScaling(const Scaling& scaling, int64_t from_size, int64_t to_size);

// The transpose, which takes gradients back to a source of `from_size`.
Resampling Reversed(const Resampling& resampling, int64_t from_size);

}  // namespace sluice::internal
