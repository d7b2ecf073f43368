// Convolution.

#include "core/geometry/window.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status Conv2DShape(ShapeContext& c) {
  const int channel_axis = ChannelAxis(c.attr<std::string>("data_format"));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::Exactly(4)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter, c.input(1, Rank::Exactly(4)));
  const Dim channels = input.dim(channel_axis);
  const Dim group_channels = filter.dim(2);
  const Dim filters = filter.dim(3);
  if (channels != kUnknownDim && group_channels != kUnknownDim) {
    if (channels == 0 || group_channels == 0 || channels % group_channels != 0) {
      return InvalidArgument("input %s has %d channels, which filter %s cannot take %d at a time",
                             input, channels, filter, group_channels);
    }
    if (filters != kUnknownDim && filters % (channels / group_channels) != 0) {
      return InvalidArgument("the %d filters of %s do not divide among %d groups of channels",
                             filters, filter, channels / group_channels);
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const Window window,
                          ResolveWindow(c.attrs(), input.dims(), SubDims(filter.dims(), 0, 2)));
  Dims dims = {input.dim(0), window[0].output_size, window[1].output_size};
  dims.insert(channel_axis == 1 ? dims.begin() + 1 : dims.end(), filters);
  return c.set_output(0, PartialShape(std::move(dims)));
}

}  // namespace

void RegisterConvolutionOps(OpRegistry& ops) {
  ops.Add({
      .name = "Conv2D",
      .summary = "Slides filters of [height, width, in channels, out channels] over images.",
      .inputs = {"input: T", "filter: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, int32}", "strides: list(int)", "padding: {SAME, VALID, EXPLICIT}",
                "explicit_paddings: list(int) = []", "data_format: {NHWC, NCHW} = NHWC",
                "dilations: list(int) = [1, 1, 1, 1]", "use_cudnn_on_gpu: bool = true"},
      .shape = Conv2DShape,
  });
}

}  // namespace sluice::internal
