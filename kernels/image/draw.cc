// Drawing the outlines of boxes on images.
#include <array>
#include <cmath>

#include "kernels/image/registration.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

// Yellow, blue, red, lime, purple, olive, maroon, navy, aqua and fuchsia, as in TensorFlow. On a
// grey image, every box is white.
Tensor DefaultBoxColors(int64_t channels) {
  if (channels == 1) return Tensor::Of<float>({1, 1}, {1});
  return Tensor::Of<float>(
      {10, 4}, {1,   1,   0, 1, 0,   0, 1, 1, 1, 0, 0,   1, 0, 1, 0, 1, 0.5, 0, 0.5, 1,
                0.5, 0.5, 0, 1, 0.5, 0, 0, 1, 0, 0, 0.5, 1, 0, 1, 1, 1, 1,   0, 1,   1});
}

// `sizes` has the height and the width. What lies outside is left out.
void DrawOutline(const float* box, absl::Span<const float> color, std::array<int64_t, 2> sizes,
                 float* image) {
  std::array<int64_t, 4> edges{};
  for (size_t i = 0; i < edges.size(); ++i) {
    const float at = box[i] * static_cast<float>(sizes[i % 2] - 1);
    if (!(std::abs(at) < 0x1p62F)) return;
    edges[i] = static_cast<int64_t>(at);
  }
  const auto [top, left, bottom, right] = edges;
  if (top > bottom || left > right) return;
  const auto fill = [&](int64_t y0, int64_t y1, int64_t x0, int64_t x1) {
    for (int64_t y = std::max<int64_t>(y0, 0); y <= std::min(y1, sizes[0] - 1); ++y) {
      for (int64_t x = std::max<int64_t>(x0, 0); x <= std::min(x1, sizes[1] - 1); ++x) {
        std::ranges::copy(color, image + (((y * sizes[1]) + x) * std::ssize(color)));
      }
    }
  };
  for (const int64_t y : {top, bottom}) fill(y, y, left, right);
  for (const int64_t x : {left, right}) fill(top, bottom, x, x);
}

absl::Status DrawBoxes(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(Tensor images, c.input(0).Cast(DType::kFloat));
  float* const pixels = images.mutable_values<float>().data();
  if (pixels == nullptr || images.size() == 0) return c.AllocateOutput(0).status();
  const Tensor& boxes = c.input(1);
  const int64_t channels = images.dim(3);
  const Tensor colors =
      c.num_inputs() > 2 && c.input(2).size() > 0 ? c.input(2) : DefaultBoxColors(channels);
  for (int64_t i = 0; i < boxes.size() / 4; ++i) {
    const int64_t row = i % boxes.dim(1) % colors.dim(0);
    DrawOutline(Elements<float>(boxes) + (4 * i),
                colors.values<float>().subspan(row * colors.dim(1), channels),
                {images.dim(1), images.dim(2)},
                pixels + (i / boxes.dim(1) * images.shape().num_elements(1, 4)));
  }
  return SetOutput(c, 0, images.Cast(OutputType(c, 0)));
}

}  // namespace

void RegisterDrawKernels(KernelRegistry& kernels) {
  kernels.Add("DrawBoundingBoxes", DrawBoxes);
  kernels.Add("DrawBoundingBoxesV2", DrawBoxes);
}

}  // namespace sluice::internal
