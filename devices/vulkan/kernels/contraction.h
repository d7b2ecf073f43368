// c = the sum over a depth of a * b, where each of the three has strides of its own along each
// axis. Matrix products, Einsum, convolutions with their gradients, and pools are all such sums.
#pragma once

#include <array>

#include "core/geometry/window.h"
#include "devices/vulkan/launch.h"

namespace sluice::internal::vulkan {

struct Contraction {
  // In the order of direct.comp.
  enum class Kind : uint8_t {
    kProducts,
    kSum,  // This and the next take only a.
    kMaximum,
    kFirstMatch,    // The first step along the depth at which a equals b.
    kSumOfWinners,  // Of the a whose b, which is laid out as a, is the step at which it is met.
  };

  struct Axis {
    Dim size;
    Dim a = 0;
    Dim b = 0;
    Dim c = 0;
    std::array<Dim, 3> position = {};  // How a step moves the position in a's image.
  };
  using Axes = absl::InlinedVector<Axis, 4>;

  // With a window, a is an image. It has an element where (origin + position) / divisor is a whole
  // number from 0 to size - 1, and is padding elsewhere.
  struct ImageAxis {
    Dim origin = 0;
    Dim divisor = 1;
    Dim size = 1;
    Dim stride = 0;
  };

  // A new tensor, which is zero where no axis reaches.
  Tensor Run(Gpu& gpu, const Tensor& a, const Tensor& b, const Shape& shape) const;

  Kind kind = Kind::kProducts;
  Axes batches = {};
  Axes rows = {};     // They do not move b.
  Axes columns = {};  // They do not move a.
  Axes depth = {};    // They do not move c.
  absl::InlinedVector<ImageAxis, 3> image = {};
};

}  // namespace sluice::internal::vulkan
