// The three computations of a convolution, on tensors that have their channels last.
#pragma once

#include <memory>

#include "kernels/product/packed_weights.h"
#include "kernels/window/stencil.h"

namespace sluice::internal {

// The filter is [the window's axes..., in_channels / groups, out_channels].
struct Convolution {
  Window window;
  Stencil stencil;
  Dim in_channels;
  Dim out_channels;
  Dim groups;
};

// No tensor is empty, except perhaps the input of Convolve. Each method fills its last argument.
class Convolver {
 public:
  virtual ~Convolver() = default;

  virtual absl::Status Convolve(const KernelContext& c, const Convolution& convolution,
                                const Tensor& input, const Tensor& filter, const Epilogue& epilogue,
                                Tensor& output) const = 0;
  virtual absl::Status BackpropInput(const KernelContext& c, const Convolution& convolution,
                                     const Tensor& filter, const Tensor& output,
                                     Tensor& input) const = 0;
  virtual absl::Status BackpropFilter(const KernelContext& c, const Convolution& convolution,
                                      const Tensor& input, const Tensor& output,
                                      Tensor& filter) const = 0;
};

// For any convolution. `packed_filter` is null unless the filter is a constant.
std::unique_ptr<Convolver> MakeDenseConvolver(DType dtype,
                                              std::shared_ptr<const PackedWeights> packed_filter);
// For floats, where each input channel is a group.
std::unique_ptr<Convolver> MakeDepthwiseConvolver(DType dtype);
// For float32. It takes the 3 x 3 convolutions that gain from Winograd's transform, and leaves the
// others to `plain`. `constant_filter` may have no value.
std::unique_ptr<Convolver> MakeWinogradConvolver(std::unique_ptr<Convolver> plain,
                                                 const Tensor& constant_filter);

}  // namespace sluice::internal
