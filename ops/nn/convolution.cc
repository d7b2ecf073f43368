// Convolution. It is linear in both the input and the filter, so it and its two backprop ops are
// one another's gradients.

#include "ops/nn/fused_product.h"
#include "ops/nn/image_rules.h"
#include "ops/nn/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

struct ConvolutionFamily {
  std::string forward;
  std::string backprop_input;
  std::string backprop_filter;
  // Other names of those two, which take the tensor itself in place of its sizes.
  std::string backprop_input_like = {};
  std::string backprop_filter_like = {};
  int spatial_rank = 2;
  bool is_depthwise = false;
  std::string summary;
  std::vector<std::string> attrs;
};

absl::StatusOr<Dim> OutputChannels(const ConvolutionFamily& family, Dim channels,
                                   const PartialShape& filter) {
  const Dim group_channels = filter.dim(-2);
  const Dim filters = filter.dim(-1);
  if (family.is_depthwise) {
    if (!Compatible(channels, group_channels)) {
      return InvalidArgument("the input has %d channels, but filter %s is for %d", channels, filter,
                             group_channels);
    }
    return MultiplyDims(group_channels, filters);
  }
  if (channels == kUnknownDim || group_channels == kUnknownDim) return filters;
  if (channels == 0 || group_channels == 0 || channels % group_channels != 0) {
    return InvalidArgument("the input has %d channels, which filter %s cannot take %d at a time",
                           channels, filter, group_channels);
  }
  if (filters != kUnknownDim && filters % (channels / group_channels) != 0) {
    return InvalidArgument("the %d filters of %s do not divide among %d groups of channels",
                           filters, filter, channels / group_channels);
  }
  return filters;
}

absl::StatusOr<PartialShape> ConvolvedShape(const ConvolutionFamily& family, const ShapeContext& c,
                                            const ImageDims& input, const PartialShape& filter) {
  SLUICE_ASSIGN_OR_RETURN(const Dim channels, OutputChannels(family, input.channels, filter));
  SLUICE_ASSIGN_OR_RETURN(const Window window,
                          ResolveWindow(WindowSettings(c.attrs()), input,
                                        SubDims(filter.dims(), 0, family.spatial_rank)));
  return ImagesShape(c, {input.batch, OutputSizes(window), channels});
}

absl::StatusOr<PartialShape> FilterInput(const ConvolutionFamily& family, const ShapeContext& c) {
  return c.input(1, Rank::Exactly(family.spatial_rank + 2));
}

absl::StatusOr<PartialShape> ConvolvedInputShape(const ConvolutionFamily& family,
                                                 const ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0, family.spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter, FilterInput(family, c));
  return ConvolvedShape(family, c, input, filter);
}

absl::Status ConvolutionShape(const ConvolutionFamily& family, ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape output, ConvolvedInputShape(family, c));
  return c.set_output(0, output);
}

absl::Status CheckOutBackprop(const ConvolutionFamily& family, const ShapeContext& c,
                              const ImageDims& input, const PartialShape& filter) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape output, ConvolvedShape(family, c, input, filter));
  return InputLike(c, 2, output, "like the result of the convolution").status();
}

// The sizes of all axes, or of the spatial ones alone.
absl::StatusOr<ImageDims> InputSizes(const ConvolutionFamily& family, ShapeContext& c) {
  if (c.input(0) == PartialShape{family.spatial_rank}) {
    SLUICE_ASSIGN_OR_RETURN(const PartialShape spatial, SizesInput(c, 0, family.spatial_rank));
    return ImageDims{c.input(2).dim(0), spatial.dims(), c.input(1).dim(-2)};
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape all, SizesInput(c, 0, family.spatial_rank + 2));
  return ImageDims::From(all.dims(), HasChannelsFirst(c.attrs()));
}

absl::Status BackpropInputShape(const ConvolutionFamily& family, bool takes_sizes,
                                ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, takes_sizes
                                                     ? InputSizes(family, c)
                                                     : ImagesInput(c, 0, family.spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter, FilterInput(family, c));
  SLUICE_RETURN_IF_ERROR(CheckOutBackprop(family, c, input, filter));
  return c.set_output(0, ImagesShape(c, input));
}

absl::Status BackpropFilterShape(const ConvolutionFamily& family, bool takes_sizes,
                                 ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const ImageDims input, ImagesInput(c, 0, family.spatial_rank));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape filter, takes_sizes
                                                         ? SizesInput(c, 1, family.spatial_rank + 2)
                                                         : FilterInput(family, c));
  SLUICE_RETURN_IF_ERROR(CheckOutBackprop(family, c, input, filter));
  return c.set_output(0, filter);
}

// Of the three tensors of a convolution, builds the gradient of any one from the other two.
class ConvolutionGradients {
 public:
  ConvolutionGradients(const ConvolutionFamily& family, const GradientContext& c)
      : family_(family),
        c_(c),
        attrs_(AttrsNamed(
            c, {"strides", "padding", "explicit_paddings", "data_format", "dilations"})) {}

  // `index` is the input of the node that the gradient is for.
  Gradient OfInput(int index, const Output& filter, const Output& output) const {
    if (!c_.needs(index)) return {};
    return AddOp(family_.backprop_input, {ShapeOf(c_.input(index)), filter, output}, attrs_)
        .output();
  }
  Gradient OfFilter(int index, const Output& input, const Output& output) const {
    if (!c_.needs(index)) return {};
    return AddOp(family_.backprop_filter, {input, ShapeOf(c_.input(index)), output}, attrs_)
        .output();
  }
  Gradient OfOutput(int index, const Output& input, const Output& filter) const {
    if (!c_.needs(index)) return {};
    return AddOp(family_.forward, {input, filter}, attrs_).output();
  }

 private:
  const ConvolutionFamily& family_;
  const GradientContext& c_;
  Attrs attrs_;
};

Gradients ConvolutionGradient(const ConvolutionFamily& family, const GradientContext& c) {
  const ConvolutionGradients gradients(family, c);
  const Output dy = c.upstream();
  return {gradients.OfInput(0, c.input(1), dy), gradients.OfFilter(1, c.input(0), dy)};
}

Gradients BackpropInputGradient(const ConvolutionFamily& family, const GradientContext& c) {
  const ConvolutionGradients gradients(family, c);
  const Output input = c.upstream();
  return {{}, gradients.OfFilter(1, input, c.input(2)), gradients.OfOutput(2, input, c.input(1))};
}

Gradients BackpropFilterGradient(const ConvolutionFamily& family, const GradientContext& c) {
  const ConvolutionGradients gradients(family, c);
  const Output filter = c.upstream();
  return {gradients.OfInput(0, filter, c.input(2)), {}, gradients.OfOutput(2, c.input(0), filter)};
}

// A convolution and both its gradients have the same multiply-adds: for each element of the
// convolution's output, one for each weight that goes into it.
Cost CostOf(const ConvolutionFamily& family, CostContext& c, const PartialShape& filter,
            const PartialShape& output) {
  return {.multiply_adds =
              c.Count(output) * c.Count(filter, /*but_last_axes=*/family.is_depthwise ? 2 : 1)};
}

void AddBackpropOps(OpRegistry& ops, const ConvolutionFamily& family, bool takes_sizes) {
  using Names = std::vector<std::string>;
  std::vector<std::string> input_attrs = family.attrs;
  std::string input = takes_sizes ? "input_sizes: int32" : "input: T";
  if (takes_sizes && family.spatial_rank == 3) {
    input_attrs.emplace_back("Tshape: index = int32");
    input = "input_sizes: Tshape";
  }
  ops.Add({
      .name = takes_sizes ? family.backprop_input : family.backprop_input_like,
      .summary = "The gradient of " + family.forward + " by its input: a transposed convolution.",
      .inputs = {input, "filter: T", "out_backprop: T"},
      .outputs = {"output: T"},
      .attrs = input_attrs,
      .shape = std::bind_front(BackpropInputShape, family, takes_sizes),
      .gradient = std::bind_front(BackpropInputGradient, family),
      .on_host = takes_sizes ? Names{"input_sizes"} : Names(),
      .cost = [family](CostContext& c) { return CostOf(family, c, c.input(1), c.input(2)); },
  });
  OpSpec by_filter = {
      .name = takes_sizes ? family.backprop_filter : family.backprop_filter_like,
      .summary = "The gradient of " + family.forward + " by its filter.",
      .inputs = {"input: T", takes_sizes ? "filter_sizes: int32" : "filter: T", "out_backprop: T"},
      .outputs = {"output: T"},
      .attrs = family.attrs,
      .shape = std::bind_front(BackpropFilterShape, family, takes_sizes),
      .gradient = std::bind_front(BackpropFilterGradient, family),
      .on_host = takes_sizes ? Names{"filter_sizes"} : Names(),
      .cost = [family](CostContext& c) { return CostOf(family, c, c.output(0), c.input(2)); },
  };
  ops.Add(by_filter);
  if (by_filter.name != "Conv2DBackpropFilter") return;
  by_filter.summary = by_filter.name + ", by Winograd's transform where that gains.";
  by_filter.name.insert(0, "_Tiled");
  by_filter.gradient = {};
  ops.Add(by_filter);
}

void AddConvolutionFamily(OpRegistry& ops, const ConvolutionFamily& family) {
  const OpSpec forward = {
      .name = family.forward,
      .summary = family.summary,
      .inputs = {"input: T", "filter: T"},
      .outputs = {"output: T"},
      .attrs = family.attrs,
      .shape = std::bind_front(ConvolutionShape, family),
      .gradient = std::bind_front(ConvolutionGradient, family),
      .cost = [family](CostContext& c) { return CostOf(family, c, c.input(1), c.output(0)); },
  };
  ops.Add(forward, {.never_aliases = true});
  if (family.spatial_rank == 2) {
    ops.Add(FusedFormOf(forward, std::bind_front(ConvolvedInputShape, family)));
  }
  AddBackpropOps(ops, family, /*takes_sizes=*/true);
  if (!family.backprop_input_like.empty()) AddBackpropOps(ops, family, /*takes_sizes=*/false);
}

std::vector<std::string> PlanarAttrs(std::vector<std::string> own) {
  own.insert(own.end(), {"strides: list(int)", "padding: {SAME, VALID, EXPLICIT}",
                         "explicit_paddings: list(int) = []", "data_format: {NHWC, NCHW} = NHWC",
                         "dilations: list(int) = [1, 1, 1, 1]"});
  return own;
}

}  // namespace

void RegisterConvolutionOps(OpRegistry& ops) {
  AddConvolutionFamily(
      ops, {.forward = "Conv2D",
            .backprop_input = "Conv2DBackpropInput",
            .backprop_filter = "Conv2DBackpropFilter",
            .backprop_input_like = "Conv2DBackpropInputV2",
            .backprop_filter_like = "Conv2DBackpropFilterV2",
            .summary = "Slides filters of [height, width, in channels, out channels] over images.",
            .attrs = PlanarAttrs({"T: {floating, int32}", "use_cudnn_on_gpu: bool = true"})});
  AddConvolutionFamily(
      ops,
      {.forward = "Conv3D",
       .backprop_input = "Conv3DBackpropInputV2",
       .backprop_filter = "Conv3DBackpropFilterV2",
       .backprop_input_like = "Conv3DBackpropInput",
       .backprop_filter_like = "Conv3DBackpropFilter",
       .spatial_rank = 3,
       .summary =
           "Slides filters of [depth, height, width, in channels, out channels] over volumes.",
       .attrs = {"T: floating", "strides: list(int)", "padding: {SAME, VALID}",
                 "data_format: {NDHWC, NCDHW} = NDHWC", "dilations: list(int) = [1, 1, 1, 1, 1]"}});
  AddConvolutionFamily(
      ops,
      {.forward = "DepthwiseConv2dNative",
       .backprop_input = "DepthwiseConv2dNativeBackpropInput",
       .backprop_filter = "DepthwiseConv2dNativeBackpropFilter",
       .is_depthwise = true,
       .summary = "Convolves each channel with its own filters: [height, width, channels, count].",
       .attrs = PlanarAttrs({"T: floating"})});
}

}  // namespace sluice::internal
