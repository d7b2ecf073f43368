#include "importers/paddle/layers/convolution.h"

#include <optional>

#include "importers/paddle/layers/windows.h"

namespace sluice::internal::paddle {
namespace {

// A transposed convolution takes nodes for each group.
constexpr Dim kMostTransposedGroups = 4096;

// A convolution goes from `image_channels` to `map_channels`, and a transposed one back. Seen so,
// both have the same windows, and filters of [map channel, image channel of its group, y, x].
struct Convolution : Windows {
  Dim groups;
  Dim image_channels;
  Dim map_channels;

  Dims filter_shape() const { return {map_channels, image_channels / groups, y.window, x.window}; }
  Dim image_size() const { return ProductOf({image_channels, y.image, x.image}); }
  Dim map_size() const { return ProductOf({map_channels, y.positions, x.positions}); }
};

std::optional<Convolution> ConvolutionOf(Layer& layer, const ConvolutionSpec& spec) {
  const schema::ConvConfig& c = spec.config;
  const Windows windows = {
      .y = {c.has_img_size_y() ? c.img_size_y() : c.img_size(),
            c.has_output_y() ? c.output_y() : c.output_x(), c.filter_size_y(), c.stride_y(),
            c.padding_y(), c.dilation_y()},
      .x = {c.img_size(), c.output_x(), c.filter_size(), c.stride(), c.padding(), c.dilation()}};
  const Dim channels = c.channels();
  const Dim groups = c.groups();
  const bool divides = std::min({groups, channels, spec.filters}) > 0 && channels % groups == 0 &&
                       spec.filters % groups == 0;
  if (!layer.Require(divides, "%d channels and %d filters do not make %s", channels, spec.filters,
                     CountOf(groups, "group")) ||
      !windows.Check(layer)) {
    return std::nullopt;
  }
  return spec.is_transposed ? Convolution{windows, groups, spec.filters, channels}
                            : Convolution{windows, groups, channels, spec.filters};
}

// Puts zeros between the taps of [y, x, image channel, map channel] filters.
Output Dilated(const Output& filters, const Convolution& c) {
  if (c.y.dilation == 1 && c.x.dilation == 1) return filters;
  const Output spaced = Pad(Reshape(filters, {c.y.window, 1, c.x.window, 1, -1}),
                            Paddings({0, 0, 0, c.y.dilation - 1, 0, 0, 0, c.x.dilation - 1, 0, 0}));
  const Output joined =
      Reshape(spaced, {c.y.window * c.y.dilation, c.x.window * c.x.dilation, -1, c.map_channels});
  return Slice(joined, {0, 0, 0, 0}, {c.y.reach(), c.x.reach(), -1, -1});
}

// On a CPU, TensorFlow's Conv2DBackpropInput has neither groups nor dilation.
Output SpreadOnCanvas(const Output& maps, const Output& filters, const Convolution& c) {
  const Output sizes =
      Pack({RowCountOf(maps), c.y.canvas(), c.x.canvas(), c.image_channels / c.groups});
  const auto spread = [&](const Output& some_filters, const Output& some_maps) {
    return Apply("Conv2DBackpropInput", {sizes, some_filters, some_maps},
                 {{"strides", c.strides()}, {"padding", "VALID"}});
  };
  if (c.groups == 1) return spread(Dilated(filters, c), maps);
  const int groups = static_cast<int>(c.groups);
  std::vector<Operand> canvases;
  std::ranges::transform(Split(Dilated(filters, c), groups, 3), Split(maps, groups, 3),
                         std::back_inserter(canvases), spread);
  return Concat(canvases, 3);
}

// The pixel of the canvas that each tap meets at each position: [taps, positions].
Output TappedPixels(const GraphBuilder& graph, const Convolution& c) {
  const auto along = [&](const SlidingAxis& axis, const Dims& shape) {
    const Output taps = ExpandDims(Range(graph, 0, axis.window) * axis.dilation, 1);
    return Reshape(taps + Range(graph, 0, axis.positions) * axis.stride, shape);
  };
  const Output y = along(c.y, {c.y.window, 1, c.y.positions, 1});
  const Output x = along(c.x, {1, c.x.window, 1, c.x.positions});
  return Reshape(y * c.x.canvas() + x, {c.y.window * c.x.window, -1});
}

}  // namespace

Output Convolve(Layer& layer, const ConvolutionSpec& spec, int index) {
  const std::optional<Convolution> c = ConvolutionOf(layer, spec);
  if (!c) return {};
  const Output input =
      spec.is_transposed
          ? InputImages(layer, index, c->map_channels, c->y.positions, c->x.positions)
          : InputImages(layer, index, c->image_channels, c->y.image, c->x.image);
  const Output filters = Transpose(layer.Parameter(index, c->filter_shape()), {2, 3, 1, 0});
  if (!spec.is_transposed) {
    const Attrs attrs = {
        {"strides", c->strides()}, {"dilations", c->dilations()}, {"padding", "VALID"}};
    return ToRows(Apply("Conv2D", {c->OnCanvas(input), filters}, attrs), c->map_size());
  }
  if (!layer.Require(c->groups <= kMostTransposedGroups, "it has %d groups, and the most is %d",
                     c->groups, kMostTransposedGroups)) {
    return {};
  }
  return ToRows(c->OffCanvas(SpreadOnCanvas(input, filters, *c)), c->image_size());
}

// In the equations, r is the row, g the group, m a map channel and c an image channel of the group,
// t a tap of the filter, and p a position.
Output ConvolveRowByRow(Layer& layer, const ConvolutionSpec& spec, int images, int filters) {
  const std::optional<Convolution> c = ConvolutionOf(layer, spec);
  if (!c) return {};
  const Dim groups = c->groups;
  const Dim taps = c->y.window * c->x.window;
  const Dim positions = c->y.positions * c->x.positions;
  const Output weights =
      Reshape(layer.Floats(filters, ProductOf(c->filter_shape())),
              {-1, groups, c->map_channels / groups, c->image_channels / groups, taps});
  if (!spec.is_transposed) {
    const Output canvases =
        c->OnCanvas(InputImages(layer, images, c->image_channels, c->y.image, c->x.image));
    const Output patches = Reshape(Apply("ExtractImagePatches", {canvases},
                                         {{"ksizes", c->sizes()},
                                          {"strides", c->strides()},
                                          {"rates", c->dilations()},
                                          {"padding", "VALID"}}),
                                   {-1, positions, taps, groups, c->image_channels / groups});
    return Reshape(Einsum("rptgc,rgmct->rgmp", {patches, weights}), {-1, c->map_size()});
  }
  const Output maps = Reshape(layer.Floats(images, c->map_size()),
                              {-1, groups, c->map_channels / groups, positions});
  const Output pixels = UnsortedSegmentSum(Einsum("rgmp,rgmct->tprgc", {maps, weights}),
                                           TappedPixels(layer.graph(), *c),
                                           MultiplyDims(c->y.canvas(), c->x.canvas()));
  const Output canvases = Reshape(Transpose(pixels, {1, 0, 2, 3}),
                                  {-1, c->y.canvas(), c->x.canvas(), c->image_channels});
  return ToRows(c->OffCanvas(canvases), c->image_size());
}

}  // namespace sluice::internal::paddle
