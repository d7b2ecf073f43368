// Seeded sliding windows, and the plain arithmetic that says what they see.
#pragma once

#include <optional>

#include "tests/kernels/reference.h"

namespace sluice::testing {

using List = std::vector<int64_t>;

inline int64_t OffsetOf(const Shape& shape, const Dims& position) {
  int64_t offset = 0;
  for (int axis = 0; axis < shape.rank(); ++axis)
    offset = (offset * shape.dim(axis)) + position[axis];
  return offset;
}

// Small whole numbers, whose sums are exact in any dtype and any order.
inline Tensor Whole(const Shape& shape) {
  return As(DType::kDouble, Random<int32_t>(shape, -3, 4));
}

class Sliding {
 public:
  Sliding(Dice& dice, int rank, bool is_dilated, bool may_pad_explicitly) : Sliding(dice) {
    padding_ = kPaddings[dice.Between(0, may_pad_explicitly ? 2 : 1)];
    for (int i = 0; i < rank; ++i) {
      const Dim size = dice.Between(1, 3);
      AddAxis(dice, rank == 3 ? 4 : 11, is_dilated, size, dice.Between(1, 3));
    }
  }

  static Sliding Square(Dice& dice, Dim side, Dim stride) {
    Sliding sliding(dice);
    sliding.padding_ = kPaddings[dice.Between(0, 2)];
    for (const Dim most : {7, 20}) sliding.AddAxis(dice, most, /*is_dilated=*/false, side, stride);
    return sliding;
  }

  const Dims& window() const { return window_; }
  Shape Input(Dim channels) const { return Shape(InOrder(batch_, input_, channels)); }
  Shape Output(Dim channels) const { return Shape(InOrder(batch_, output_, channels)); }
  Dims InOrder(Dim batch, Dims spatial, Dim channel) const {
    spatial.insert(channels_first_ ? spatial.begin() : spatial.end(), channel);
    spatial.insert(spatial.begin(), batch);
    return spatial;
  }

  Attrs ConvolutionAttrs() const { return AttrsWith("dilations", dilations_); }
  Attrs PoolAttrs() const { return AttrsWith("ksize", window_); }

  // Calls `visit(image, output position, position in the window, input position)`.
  void ForEachTap(
      const std::function<void(Dim, const Dims&, const Dims&, const Dims&)>& visit) const {
    ForEachPosition(Shape(output_), [&](const Dims& out) {
      ForEachPosition(Shape(window_), [&](const Dims& k) {
        Dims in;
        for (size_t i = 0; i < k.size(); ++i) {
          in.push_back((out[i] * strides_[i]) + (k[i] * dilations_[i]) - pads_[2 * i]);
          if (in[i] < 0 || in[i] >= input_[i]) return;
        }
        for (Dim image = 0; image < batch_; ++image) visit(image, out, k, in);
      });
    });
  }

 private:
  static constexpr std::array kPaddings = {"SAME", "VALID", "EXPLICIT"};

  explicit Sliding(Dice& dice)
      : batch_(dice.Between(1, 2)), channels_first_(dice.Between(0, 3) == 0) {}

  void AddAxis(Dice& dice, Dim most, bool is_dilated, Dim size, Dim stride) {
    window_.push_back(size);
    strides_.push_back(stride);
    const Dim reach =
        ((size - 1) * dilations_.emplace_back(dice.Between(1, is_dilated ? 3 : 1))) + 1;
    if (padding_ == "SAME") {
      const Dim input = input_.emplace_back(dice.Between(1, most));
      const Dim output = output_.emplace_back((input + stride - 1) / stride);
      pads_.insert(pads_.end(), {std::max<Dim>(((output - 1) * stride) + reach - input, 0) / 2, 0});
      return;
    }
    const Dim most_padding = is_dilated ? 4 : size - 1;
    const Dim before = pads_.emplace_back(padding_ == "VALID" ? 0 : dice.Between(0, most_padding));
    const Dim after = pads_.emplace_back(padding_ == "VALID" ? 0 : dice.Between(0, most_padding));
    const Dim input = input_.emplace_back(std::max(dice.Between(1, most), reach - before - after));
    output_.push_back(((input + before + after - reach) / stride) + 1);
  }

  Attrs AttrsWith(const char* name, const Dims& entries) const {
    const auto list = [&](const Dims& spatial) {
      const Dims all = InOrder(1, spatial, 1);
      return List(all.begin(), all.end());
    };
    const std::string axes = window_.size() == 3 ? "DHW" : "HW";
    Attrs attrs = {{name, list(entries)},
                   {"strides", list(strides_)},
                   {"padding", padding_},
                   {"data_format", channels_first_ ? "NC" + axes : "N" + axes + "C"}};
    if (padding_ == "EXPLICIT") {
      List pads(8);
      std::ranges::copy(pads_, pads.begin() + (channels_first_ ? 4 : 2));
      attrs.Set("explicit_paddings", pads);
    }
    return attrs;
  }

  Dim batch_;
  bool channels_first_;
  std::string padding_;
  Dims input_;
  Dims window_;
  Dims strides_;
  Dims dilations_;
  Dims pads_;
  Dims output_;
};

inline Tensor SizesOf(const Shape& shape) { return As(DType::kInt32, Longs(shape.dims())); }

// A float64 tensor that a reference adds its terms to.
class Sums {
 public:
  explicit Sums(const Shape& shape) : shape_(shape), values_(shape.num_elements()) {}

  double& operator[](const Dims& position) { return values_[OffsetOf(shape_, position)]; }
  Tensor Of(DType dtype) const { return As(dtype, Tensor::Of<double>(shape_, values_)); }

 private:
  Shape shape_;
  std::vector<double> values_;
};

}  // namespace sluice::testing
