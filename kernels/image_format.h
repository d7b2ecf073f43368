// Kernels on images work with the channels last. This takes other formats there and back.
#pragma once

#include "core/geometry/window.h"
#include "sluice/kernel.h"

namespace sluice::internal {

class ImageFormat {
 public:
  explicit ImageFormat(const Attrs& attrs) : channels_first_(HasChannelsFirst(attrs)) {}

  bool has_channels_first() const { return channels_first_; }
  ImageDims DimsOf(const Shape& shape) const {
    return ImageDims::From(shape.dims(), channels_first_);
  }
  // The shape of output 0, with its channels last.
  Shape WorkingShape(const KernelContext& c) const {
    return Shape(DimsOf(c.output_shape(0)).InOrder(/*channels_first=*/false));
  }

  // Input `index`, with its channels last.
  absl::StatusOr<Tensor> Read(const KernelContext& c, int index) const;
  // Sets output 0 from the elements of a tensor of WorkingShape.
  absl::Status Write(KernelContext& c, absl::StatusOr<Tensor> images) const;

 private:
  bool channels_first_;
};

}  // namespace sluice::internal
