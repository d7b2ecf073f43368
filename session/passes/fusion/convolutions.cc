// Faster forms of convolutions whose bias and activation have been fused.
#include <algorithm>

#include "core/geometry/window.h"
#include "session/passes/fusion/patterns.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// Smaller images stay in the second cache anyway, and threads share them better layer by layer.
constexpr int64_t kLeastElementsToFuse = 160 << 10;

struct Layer {
  const TypedNode& node;
  Window window;
  Shape filter;
};

// For a float32 convolution or gradient with its channels last, and shapes that are known.
std::optional<Layer> LayerOf(const GraphEditor& graph, int id, Endpoint input, Endpoint filter) {
  const TypedNode& node = graph[id];
  const std::optional<Shape> images = graph.shape(input).known();
  const std::optional<Shape> weights = graph.shape(filter).known();
  if (!images || !weights || images->num_elements() == 0 || weights->num_elements() == 0 ||
      !node.outputs[0].shape.known() || node.output_ports[0].dtype != DType::kFloat ||
      HasChannelsFirst(node.attrs) || graph.dependence(id) == Dependence::kOnControlFlow ||
      images->dim(3) != weights->dim(2)) {
    return std::nullopt;
  }
  absl::StatusOr<Window> window =
      ResolveWindow(WindowSettings(node.attrs), ImageDims::From(images->dims(), false),
                    {weights->dim(0), weights->dim(1)});
  return window.ok() ? std::optional(Layer{node, *std::move(window), *weights}) : std::nullopt;
}

// The node of `op` or of its fused form that gives `at`, if its inputs may be read later.
std::optional<Layer> ForwardLayer(const GraphEditor& graph, Endpoint at, const std::string& op) {
  const TypedNode& node = graph[at.node];
  if ((Producer(graph, at, op) == nullptr && Producer(graph, at, "_Biased" + op) == nullptr) ||
      std::ranges::any_of(node.inputs,
                          [&](Endpoint input) { return graph.may_alias(input.node); })) {
    return std::nullopt;
  }
  return LayerOf(graph, at.node, node.inputs[0], node.inputs[1]);
}

std::optional<Layer> PointwiseLayer(const GraphEditor& graph, Endpoint at) {
  const auto is_pointwise = [](const WindowAxis& axis) {
    return axis.window_size == 1 && axis.stride == 1 && axis.output_size == axis.input_size;
  };
  std::optional<Layer> layer = ForwardLayer(graph, at, "Conv2D");
  return layer && std::ranges::all_of(layer->window, is_pointwise) ? layer : std::nullopt;
}

Endpoint Zeros(GraphEditor& graph, int beside, Dim count) {
  return graph.AddConstant(beside, Tensor::Vector<float>(std::vector<float>(count)));
}

bool HasAddend(const Layer& layer) { return layer.node.num_inputs() > 3; }

// Whether Winograd's transform could take it; its kernel decides.
bool SuitsWinograd(const Layer& layer) {
  constexpr Dim kLeastChannels = 32;
  const auto is_dense = [](const WindowAxis& axis) {
    return axis.window_size == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return std::ranges::all_of(layer.window, is_dense) &&
         std::min(layer.filter.dim(2), layer.filter.dim(3)) >= kLeastChannels;
}

// At a stride of 1, the gradient of the input is a convolution with the filter turned round.
void ConvolveBackwards(GraphEditor& graph, int id, const Layer& layer) {
  const Endpoint filter = layer.node.inputs[1];
  std::vector<int64_t> paddings = {0, 0};
  for (const WindowAxis& axis : layer.window) {
    paddings.push_back(axis.window_size - 1 - axis.padding_before);
    paddings.push_back(axis.input_size - axis.output_size + axis.padding_before);
  }
  paddings.resize(8);
  // Nothing would check a gradient of unknown shape against the size of the input.
  if (graph.may_alias(filter.node) || std::ranges::min(paddings) < 0 ||
      !graph.shape(layer.node.inputs[2]).known()) {
    return;
  }
  const auto apply = [&](const char* op, std::optional<Endpoint> x, const std::vector<int>& axes) {
    return x ? graph.Add(id, op, {*x, graph.AddConstant(id, Tensor::Vector<int>(axes))},
                         {{"T", DType::kFloat}})
             : std::nullopt;
  };
  const auto turned = apply("Transpose", apply("ReverseV2", filter, {0, 1}), {0, 1, 3, 2});
  if (!turned) return;
  graph.Replace(id, "_BiasedConv2D",
                {layer.node.inputs[2], *turned, Zeros(graph, id, layer.filter.dim(2))},
                {{"T", DType::kFloat},
                 {"strides", std::vector<int64_t>(4, 1)},
                 {"padding", "EXPLICIT"},
                 {"explicit_paddings", std::move(paddings)}});
}

}  // namespace

void AllowWinograd(GraphEditor& graph, int id) {
  const std::string& op = graph.op(id);
  const bool is_by_input = op == "Conv2DBackpropInput";
  const bool is_by_filter = op == "Conv2DBackpropFilter";
  if (op != "Conv2D" && !is_by_input && !is_by_filter) return;
  GraphEditor::Inputs inputs = graph[id].inputs;
  const std::optional<Layer> layer = LayerOf(graph, id, is_by_input ? Endpoint{id, 0} : inputs[0],
                                             is_by_filter ? Endpoint{id, 0} : inputs[1]);
  if (!layer || !SuitsWinograd(*layer)) return;
  if (is_by_input) {
    ConvolveBackwards(graph, id, *layer);
    return;
  }
  if (!is_by_filter) inputs.push_back(Zeros(graph, id, layer->filter.dim(3)));
  graph.Replace(id, is_by_filter ? "_TiledConv2DBackpropFilter" : "_BiasedConv2D", inputs,
                graph[id].attrs);
}

void FuseSeparable(GraphEditor& graph, int id) {
  if (graph[id].num_inputs() < 2 || !graph.op(id).ends_with("Conv2D")) return;
  const Endpoint convolved = graph[id].inputs[0];
  const std::optional<Layer> projection = PointwiseLayer(graph, {id, 0});
  const std::optional<Layer> depthwise = ForwardLayer(graph, convolved, "DepthwiseConv2dNative");
  if (!projection || !depthwise || HasAddend(*depthwise) ||
      graph.sole_consumer(convolved.node) != id) {
    return;
  }
  const Endpoint wide = depthwise->node.inputs[0];
  const std::optional<Layer> expansion = PointwiseLayer(graph, wide);
  const bool expands =
      expansion && !HasAddend(*expansion) && graph.sole_consumer(wide.node) == convolved.node;
  // Each band of lines reads the weights again, so they must be small beside an image.
  const Shape images = *graph.shape(expands ? wide : convolved).known();
  const int64_t weights =
      projection->filter.num_elements() + (expands ? expansion->filter.num_elements() : 0);
  if (images.num_elements() < kLeastElementsToFuse || weights > images.num_elements(1, 4)) return;

  GraphEditor::Inputs inputs = {expands ? expansion->node.inputs[0] : wide};
  Attrs attrs = {{"num_expansion_weights", expands ? 2 : 0},
                 {"num_addends", HasAddend(*projection) ? 1 : 0},
                 {"padding", depthwise->node.attrs.get<std::string>("padding")}};
  for (const char* name : {"strides", "explicit_paddings", "dilations"}) {
    attrs.Set(name, depthwise->node.attrs.get<std::vector<int64_t>>(name));
  }
  const auto take = [&](const TypedNode& node, const std::string& prefix) {
    inputs.push_back(node.inputs[1]);
    inputs.push_back(node.num_inputs() > 2 ? node.inputs[2]
                                           : Zeros(graph, id, node.outputs[0].shape.dim(3)));
    attrs.Set(prefix + "scale", node.attrs.get<std::vector<float>>("scale"));
    attrs.Set(prefix + "activation", node.attrs.get<std::string>("activation", "Identity"));
  };
  take(depthwise->node, "depthwise_");
  take(projection->node, "");
  if (expands) take(expansion->node, "expansion_");
  if (HasAddend(*projection)) inputs.push_back(projection->node.inputs[3]);
  // This is refused unless the window is a usual one, with one filter for each channel.
  graph.Replace(id, "_SeparableConv2D", inputs, std::move(attrs));
}

}  // namespace sluice::internal
