// Plain, slow arithmetic on positions, from which tests build the results that they expect.
#pragma once

#include <functional>
#include <random>

#include "tests/kernels/literals.h"

namespace sluice::testing {

inline void ForEachPosition(const Shape& shape, const std::function<void(const Dims&)>& visit) {
  for (int64_t offset = 0; offset < shape.num_elements(); ++offset) {
    Dims position(shape.rank());
    for (int64_t axis = shape.rank() - 1, rest = offset; axis >= 0; --axis) {
      position[axis] = rest % shape.dims()[axis];
      rest /= shape.dims()[axis];
    }
    visit(position);
  }
}

// A float64 tensor, whose element at each position is what `element` says.
inline Tensor Tabulate(const Shape& shape, const std::function<double(const Dims&)>& element) {
  std::vector<double> values;
  ForEachPosition(shape, [&](const Dims& position) { values.push_back(element(position)); });
  return Tensor::Of<double>(shape, values);
}

// The element of a float64 tensor at the last axes of `position`, broadcast where it has size 1.
inline double At(const Tensor& tensor, const Dims& position) {
  int64_t offset = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    const Dim size = tensor.dim(axis);
    offset = (offset * size) + (position[position.size() - tensor.rank() + axis] % size);
  }
  return tensor.values<double>().at(offset);
}

inline Tensor As(DType dtype, const Tensor& tensor) { return tensor.Cast(dtype).value(); }

// Seeded choices for property tests.
class Dice {
 public:
  explicit Dice(uint64_t seed) : bits_(seed) {}

  int64_t Between(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(bits_() % static_cast<uint64_t>(high - low + 1));
  }
  bool Flip() { return Between(0, 1) == 1; }
  // Now and then it is empty.
  Shape AnyShape(int least_rank = 0) {
    Dims dims(Between(least_rank, 4));
    for (Dim& dim : dims) dim = Between(0, 15) == 0 ? 0 : Between(1, 4);
    return Shape(dims);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace sluice::testing
