// Layers whose rows are images.
#include <limits>

#include "importers/paddle/layer.h"
#include "importers/paddle/layers/convolution.h"
#include "importers/paddle/layers/windows.h"

namespace sluice::internal::paddle {
namespace {

Output ConvolutionLayer(Layer& layer) {
  const schema::LayerConfig& config = layer.config();
  std::vector<Output> terms(layer.num_inputs());
  for (int i = 0; i < layer.num_inputs(); ++i) {
    terms[i] = Convolve(
        layer, {layer.input(i).conv_conf(), config.num_filters(), config.type() == "exconvt"}, i);
    layer.Require(!terms[i].is_valid() || WidthOf(terms[i]) == layer.size(),
                  "its size is %d, but input %s gives %d", layer.size(),
                  Quoted(layer.input(i).input_layer_name()), WidthOf(terms[i]));
  }
  return SumOfTerms(terms);
}

bool HasWindowOutside(const SlidingAxis& axis) {
  return axis.padding >= axis.window ||
         (axis.positions - 1) * axis.stride >= axis.padding + axis.image;
}

// For each position, the window's size over that of its part inside the image.
Output WindowOverInside(const GraphBuilder& graph, const SlidingAxis& axis) {
  const Output first = Range(graph, 0, axis.positions) * axis.stride - axis.padding;
  const Output inside = Minimum(first + axis.window, axis.image) - Maximum(first, 0);
  return axis.window / Cast(inside, DType::kFloat);
}

Output Pool(Layer& layer) {
  const schema::PoolConfig& c = layer.input(0).pool_conf();
  const bool is_max = c.pool_type() == "max-projection";
  if (!is_max && c.pool_type() != "avg-projection") layer.Lack("pool_type", c.pool_type());
  const Windows windows = {
      .y = {c.has_img_size_y() ? c.img_size_y() : c.img_size(),
            c.has_output_y() ? c.output_y() : c.output_x(),
            c.has_size_y() ? c.size_y() : c.size_x(), c.has_stride_y() ? c.stride_y() : c.stride(),
            c.has_padding_y() ? c.padding_y() : c.padding()},
      .x = {c.img_size(), c.output_x(), c.size_x(), c.stride(), c.padding()}};
  if (!windows.Check(layer)) return {};
  const auto& [y, x] = windows;
  const bool ignores_padding = is_max || c.exclude_mode();
  layer.Require(!ignores_padding || !(HasWindowOutside(y) || HasWindowOutside(x)),
                "a window lies outside the image, and so has nothing to pool");

  const Output images = InputImages(layer, 0, c.channels(), y.image, x.image);
  const Output canvases =
      windows.OnCanvas(images, is_max ? std::numeric_limits<float>::lowest() : 0);
  Output pooled =
      Apply(is_max ? "MaxPool" : "AvgPool", {canvases},
            {{"ksize", windows.sizes()}, {"strides", windows.strides()}, {"padding", "VALID"}});
  if (!is_max && ignores_padding && canvases != images) {
    pooled = pooled * (Reshape(WindowOverInside(layer.graph(), y), {-1, 1, 1}) *
                       Reshape(WindowOverInside(layer.graph(), x), {-1, 1}));
  }
  return ToRows(pooled, ProductOf({c.channels(), y.positions, x.positions}));
}

// As [row, channel, pixel].
Output Planes(Layer& layer, Dim channels) {
  const Output x = layer.Floats(0);
  if (!layer.Require(channels > 0 && WidthOf(x) % channels == 0,
                     "its input has size %d, which %d channels do not divide", WidthOf(x),
                     channels)) {
    return {};
  }
  return Reshape(x, {-1, channels, WidthOf(x) / channels});
}

Output PlanesToRows(const Output& planes) {
  return Reshape(planes, {-1, MultiplyDims(planes.shape().dim(1), planes.shape().dim(2))});
}

// The op LRN has only windows of odd size, so a pool slides along the channels instead.
Output ResponseNorm(Layer& layer) {
  const schema::NormConfig& config = layer.input(0).norm_conf();
  if (config.norm_type() != "cmrnorm-projection") layer.Lack("norm_type", config.norm_type());
  const Dim window = config.size();
  layer.Require(window > 0, "the size in norm_conf is 0, but must be positive");
  const Output x = Planes(layer, config.channels());
  const Output squares = Pad(Square(x), Paddings({0, 0, (window - 1) / 2, window / 2, 0, 0}));
  const Output means = Squeeze(Apply("AvgPool", {ExpandDims(squares, 2)},
                                     {{"ksize", std::vector<int64_t>{1, window, 1, 1}},
                                      {"strides", std::vector<int64_t>(4, 1)},
                                      {"padding", "VALID"}}),
                               {2});
  return PlanesToRows(x * Pow(1 + means * (config.scale() * window), -config.pow()));
}

// What normalises the batch in place of the moving statistic of input `index`, which then moves
// toward it. In inference, the two are the same.
Output Statistic(Layer& layer, int index, const Output& of_batch) {
  const schema::LayerConfig& config = layer.config();
  const Output moving = layer.Parameter(index, {of_batch.shape().dim(0), 1});
  Output used =
      config.use_global_stats() ? Select(layer.network().is_training, of_batch, moving) : of_batch;
  const Output variable = layer.Variable(layer.input(index).input_parameter_name());
  const Output step = (used - moving) * (1 - config.moving_average_fraction());
  const Operation update = AssignAdd(variable, Reshape(step, variable.shape().dims()));
  if (update.is_valid()) layer.network().statistics_updates.push_back(update);
  return used;
}

Output BatchNorm(Layer& layer) {
  const schema::ImageConfig& image = layer.input(0).image_conf();
  const Dim channels = image.channels();
  if (image.has_img_size()) {
    const Dim height = image.has_img_size_y() ? image.img_size_y() : image.img_size();
    layer.Floats(0, ProductOf({channels, image.img_size_z(), height, image.img_size()}));
  }
  for (const int index : {1, 2}) layer.Floats(index);
  const Output x = Planes(layer, channels);
  const auto per_channel = [](const Output& values) { return ExpandDims(Mean(values, {0, 2}), 1); };
  const Output batch_mean = per_channel(x);
  const Output mean = Statistic(layer, 1, batch_mean);
  const Output variance = Statistic(layer, 2, per_channel(Square(x - batch_mean)));
  const Output gain =
      layer.Parameter(0, {channels, 1}) * Rsqrt(variance + layer.config().epsilon());
  const Output y = (x - mean) * gain;
  const Output bias = layer.TakeBias(channels);
  return PlanesToRows(bias.is_valid() ? y + ExpandDims(bias, 1) : y);
}

}  // namespace

void AddImageLayers(LayerTypes& types) {
  types.insert({
      {"exconv", {ConvolutionLayer, 1, LayerType::kMany}},
      {"exconvt", {ConvolutionLayer, 1, LayerType::kMany}},
      {"pool", {Pool}},
      {"norm", {ResponseNorm}},
      {"batch_norm", {BatchNorm, 3}},
  });
}

}  // namespace sluice::internal::paddle
