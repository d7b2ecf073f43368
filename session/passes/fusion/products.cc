#include <algorithm>
#include <cmath>

#include <absl/strings/strip.h>

#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

using Floats = std::vector<float>;

bool AreFinite(absl::Span<const float> values) {
  return std::ranges::all_of(values, [](float x) { return std::isfinite(x); });
}

// x * scale + shift, with one of each for each channel.
struct Affine {
  Floats scale;
  Floats shift;
};

// A float32 MatMul or convolution with its channels last, whose result one node alone takes. It is
// activation(product(x, weights) * scale + bias + addend), as far as it has been fused.
class Product {
 public:
  // The product that gives `result` to `consumer`, perhaps through reshapes.
  static std::optional<Product> Before(GraphEditor& graph, int consumer, Endpoint result) {
    int id = result.node;
    for (int after = consumer;; after = std::exchange(id, graph[id].inputs[0].node)) {
      if (graph.sole_consumer(id) != after) return std::nullopt;
      if (graph.op(id) != "Identity" && graph.op(id) != "Reshape") break;
      if (!graph[id].control_inputs.empty()) return std::nullopt;
    }
    const absl::string_view op = absl::StripPrefix(graph.op(id), "_Biased");
    const TypedNode& node = graph[id];
    if ((op != "MatMul" && op != "BlockMatMul" && op != "Conv2D" &&
         op != "DepthwiseConv2dNative") ||
        node.output_ports[0].dtype != DType::kFloat || graph.shape({id, 0}).dim(-1) <= 0 ||
        node.attrs.get<std::string>("data_format", "NHWC") != "NHWC" ||
        node.attrs.get<std::string>("activation", "Identity") != "Identity") {
      return std::nullopt;
    }
    return Product(graph, id, "_Biased" + std::string(op));
  }

  Dim channels() const { return graph_->shape({id_, 0}).dim(-1); }

  bool TakeAffine(const Affine& affine) {
    const bool scales = std::ranges::any_of(affine.scale, [](float scale) { return scale != 1; });
    const Tensor* bias = has(kBias) ? graph_->constant(inputs_[kBias]) : nullptr;
    if ((has(kBias) && bias == nullptr) || (scales && has(kAddend))) return false;
    auto scale = attrs_.get<Floats>("scale");
    if (scales) scale.resize(affine.scale.size(), 1);
    std::ranges::transform(scale, affine.scale, scale.begin(), std::multiplies());
    Floats shift = affine.shift;
    for (size_t i = 0; bias != nullptr && i < shift.size(); ++i)
      shift[i] += bias->values<float>()[i] * affine.scale[i];
    // What overflows here may not have as the graph was written.
    if (!AreFinite(scale) || !AreFinite(shift)) return false;
    attrs_.Set("scale", std::move(scale));
    Set(kBias, graph_->AddConstant(id_, Tensor::Vector<float>(shift)));
    return Commit();
  }

  bool TakeBias(Endpoint bias) {
    if (has(kBias)) return false;
    Set(kBias, bias);
    return Commit();
  }

  bool TakeAddend(Endpoint addend) {
    const std::optional<Shape> shape = graph_->shape({id_, 0}).known();
    if (has(kAddend) || !shape) return false;
    EnsureBias();
    Set(kAddend, graph_->AddReshape(id_, addend, shape->dims()));
    return Commit();
  }

  bool TakeActivation(const std::string& op) {
    EnsureBias();
    attrs_.Set("activation", op);
    return Commit();
  }

 private:
  enum Input : uint8_t { kBias = 2, kAddend };

  Product(GraphEditor& graph, int id, std::string fused_op)
      : graph_(&graph),
        id_(id),
        fused_op_(std::move(fused_op)),
        inputs_(graph[id].inputs),
        attrs_(graph[id].attrs) {}

  bool has(Input input) const { return inputs_.size() > input; }
  void Set(Input input, Endpoint value) {
    if (!has(input)) inputs_.emplace_back();
    inputs_[input] = value;
  }
  void EnsureBias() {
    if (!has(kBias))
      Set(kBias, graph_->AddConstant(id_, Tensor::Vector<float>(Floats(channels()))));
  }
  bool Commit() {
    attrs_.Set("num_addends", has(kAddend) ? 1 : 0);
    return graph_->Replace(id_, fused_op_.c_str(), inputs_, attrs_);
  }

  GraphEditor* graph_;
  int id_;
  std::string fused_op_;
  GraphEditor::Inputs inputs_;
  Attrs attrs_;
};

// Whether a tensor of shape `operand`, broadcast to `result`, has one value for each channel.
bool IsPerChannel(const PartialShape& operand, const PartialShape& result, Dim channels) {
  const std::optional<Shape> known = operand.known();
  if (!known || known->num_elements() != channels || !result.has_rank() ||
      operand.rank() > result.rank())
    return false;
  const auto* const first =
      std::ranges::find_if(operand.dims(), [](Dim size) { return size != 1; });
  return std::equal(first, operand.dims().end(),
                    result.dims().end() - (operand.dims().end() - first));
}

// Empty if `operand` is not a constant with one value for all channels or for each.
Floats ChannelValues(const GraphEditor& graph, Endpoint operand, const PartialShape& result,
                     Dim channels) {
  const Tensor* constant = graph.constant(operand);
  if (constant == nullptr) return {};
  const absl::Span<const float> values = constant->values<float>();
  if (!AreFinite(values)) return {};
  const bool is_scalar = constant->rank() == 0;
  if (!is_scalar && !IsPerChannel(constant->shape(), result, channels)) return {};
  return is_scalar ? Floats(channels, values[0]) : Floats(values.begin(), values.end());
}

std::optional<Affine> BatchNormAsAffine(const GraphEditor& graph, const TypedNode& node,
                                        Dim channels) {
  if (node.attrs.get<bool>("is_training")) return std::nullopt;
  std::array<Floats, 4> parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    parameters[i] = ChannelValues(graph, node.inputs[i + 1], graph.shape(node.inputs[0]), channels);
    if (parameters[i].empty()) return std::nullopt;
  }
  auto& [scale, shift, mean, variance] = parameters;
  for (Dim i = 0; i < channels; ++i) {
    scale[i] /= std::sqrt(variance[i] + node.attrs.get<float>("epsilon"));
    shift[i] -= mean[i] * scale[i];
  }
  return Affine{scale, shift};
}

// Tries to make `product`, which is input `side` of node `id`, do that node's work.
bool Absorb(GraphEditor& graph, int id, int side, Product& product) {
  const TypedNode& node = graph[id];
  const std::string& op = graph.op(id);
  if (op == "Relu" || op == "Relu6") return product.TakeActivation(op);
  const Dim channels = product.channels();
  if (op.starts_with("FusedBatchNorm")) {
    const std::optional<Affine> affine =
        side == 0 ? BatchNormAsAffine(graph, node, channels) : std::nullopt;
    return affine && product.TakeAffine(*affine);
  }
  const Endpoint other = node.inputs[1 - side];
  if (other.node == node.inputs[side].node || (side == 1 && (op == "Sub" || op == "BiasAdd")))
    return false;
  const PartialShape& shape = graph.shape(node.inputs[side]);
  if (Floats values = ChannelValues(graph, other, shape, channels); !values.empty()) {
    if (op == "Sub") std::ranges::transform(values, values.begin(), std::negate());
    return product.TakeAffine(op == "Mul" ? Affine{values, Floats(channels)}
                                          : Affine{Floats(channels, 1), values});
  }
  if (op == "Mul" || op == "Sub") return false;
  if (graph.shape(other).rank() == 1 && IsPerChannel(graph.shape(other), shape, channels))
    return product.TakeBias(other);
  return shape.known() && graph.shape(other) == shape && product.TakeAddend(other);
}

bool MayBeAbsorbed(const GraphEditor& graph, int id) {
  static constexpr std::array kOps = {"Add",
                                      "AddV2",
                                      "BiasAdd",
                                      "Sub",
                                      "Mul",
                                      "Relu",
                                      "Relu6",
                                      "FusedBatchNorm",
                                      "FusedBatchNormV2",
                                      "FusedBatchNormV3"};
  const TypedNode& node = graph[id];
  return std::ranges::count(kOps, graph.op(id)) > 0 && node.control_inputs.empty() &&
         graph.dependence(id) != Dependence::kOnControlFlow &&
         node.attrs.get<std::string>("data_format", "NHWC") == "NHWC" &&
         graph.uses_only_first_output(id);
}

}  // namespace

void FuseProducts(GraphEditor& graph, int id) {
  if (!MayBeAbsorbed(graph, id)) return;
  for (int side = 0; side < std::min(graph[id].num_inputs(), 2); ++side) {
    const Endpoint result = graph[id].inputs[side];
    std::optional<Product> product = Product::Before(graph, id, result);
    if (!product || !Absorb(graph, id, side, *product)) continue;
    graph.ReplaceByIdentity(id, {result});
    return;
  }
}

}  // namespace sluice::internal
