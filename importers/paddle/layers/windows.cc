#include "importers/paddle/layers/windows.h"

namespace sluice::internal::paddle {
namespace {

// Paddle rounds the number of positions down for some layers, and up for others.
bool CheckAxis(Layer& layer, const char* name, const SlidingAxis& axis) {
  const auto [least, most] =
      std::minmax({axis.image, axis.positions, axis.window, axis.stride, axis.dilation});
  if (!layer.Require(least > 0 && std::max(most, axis.padding) <= INT32_MAX,
                     "along %s, each size, stride and dilation must be from 1 to 2^31 - 1", name)) {
    return false;
  }
  const Dim room = axis.image + (2 * axis.padding) - axis.reach();
  return layer.Require(
      std::abs(room - ((axis.positions - 1) * axis.stride)) < axis.stride,
      "along %s, a window that spans %d, at a stride of %d, does not have %d positions in an image "
      "of %d with a padding of %d",
      name, axis.reach(), axis.stride, axis.positions, axis.image, axis.padding);
}

}  // namespace

bool Windows::Check(Layer& layer) const {
  return CheckAxis(layer, "x", x) && CheckAxis(layer, "y", y);
}

Output Windows::OnCanvas(const Output& images, double fill) const {
  if (y.canvas() == y.image && x.canvas() == x.image) return images;
  const Tensor paddings = Paddings({0, 0, y.padding, y.canvas() - y.padding - y.image, x.padding,
                                    x.canvas() - x.padding - x.image, 0, 0});
  return fill == 0 ? Pad(images, paddings) : Apply("PadV2", {images, paddings, fill});
}

Output Windows::OffCanvas(const Output& canvases) const {
  return Slice(canvases, {0, y.padding, x.padding, 0}, {-1, y.image, x.image, -1});
}

Output InputImages(Layer& layer, int index, Dim channels, Dim height, Dim width) {
  const Output rows = layer.Floats(index, ProductOf({channels, height, width}));
  return Transpose(Reshape(rows, {-1, channels, height, width}), {0, 2, 3, 1});
}

Output ToRows(const Output& images, Dim size) {
  return Reshape(Transpose(images, {0, 3, 1, 2}), {-1, size});
}

Tensor Paddings(const Dims& amounts) {
  return Tensor::Of<int64_t>({std::ssize(amounts) / 2, 2}, amounts);
}

}  // namespace sluice::internal::paddle
