#include "core/geometry/einsum.h"
#include "core/tensor/integers.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// The node of this op that gives `at`, if it has constants for its other inputs and waits for
// nothing.
const TypedNode* PlainProducer(const GraphEditor& graph, Endpoint at, const char* op) {
  const TypedNode& node = graph[at.node];
  const bool is_plain = graph.op(at.node) == op && node.control_inputs.empty() &&
                        graph.constant(node.inputs[1]) != nullptr && !graph.may_alias(at.node);
  return is_plain ? &node : nullptr;
}

void AbsorbTransposes(GraphEditor& graph, int id) {
  const std::array flags = graph.op(id) == "MatMul" ? std::array{"transpose_a", "transpose_b"}
                                                    : std::array{"adj_x", "adj_y"};
  const TypedNode& product = graph[id];
  if (!IsFloating(product.output_ports[0].dtype)) return;  // An adjoint conjugates too.
  for (int side = 0; side < 2; ++side) {
    const TypedNode* transpose = PlainProducer(graph, product.inputs[side], "Transpose");
    if (transpose == nullptr) continue;
    Dims order = ToDims(*graph.constant(transpose->inputs[1]));
    if (order.size() < 2 || graph.shape(product.inputs[side]).rank() != std::ssize(order)) continue;
    std::swap(order.end()[-1], order.end()[-2]);
    if (order.front() != 0 || !std::ranges::is_sorted(order)) continue;
    GraphEditor::Inputs inputs = product.inputs;
    Attrs attrs = product.attrs;
    inputs[side] = transpose->inputs[0];
    attrs.Set(flags[side], !attrs.get<bool>(flags[side]));
    graph.Replace(id, product.op->name.c_str(), inputs, std::move(attrs));
  }
}

void AbsorbPad(GraphEditor& graph, int id) {
  const TypedNode& convolution = graph[id];
  const TypedNode* pad = PlainProducer(graph, convolution.inputs[0], "Pad");
  if (pad == nullptr || convolution.attrs.get<std::string>("padding") != "VALID" ||
      !graph.shape(convolution.inputs[0]).has_rank()) {
    return;
  }
  const Dims paddings = ToDims(*graph.constant(pad->inputs[1]));
  Attrs attrs = convolution.attrs;
  attrs.Set("padding", "EXPLICIT");
  attrs.Set("explicit_paddings", std::vector<int64_t>(paddings.begin(), paddings.end()));
  // This is refused if the batch or the channels are padded.
  graph.Replace(id, convolution.op->name.c_str(), {pad->inputs[0], convolution.inputs[1]},
                std::move(attrs));
}

void ReplaceByMatMul(GraphEditor& graph, int id, int contracted_axes, bool transposes_b) {
  const GraphEditor::Inputs inputs = graph[id].inputs;
  const std::optional<Shape> a = graph.shape(inputs[0]).known();
  const std::optional<Shape> b = graph.shape(inputs[1]).known();
  const std::optional<Shape> result = graph.shape({id, 0}).known();
  if (!a || !b || !result || a->num_elements() == 0 || b->num_elements() == 0) return;
  const Dim depth = a->num_elements(a->rank() - contracted_axes, a->rank());
  const Dim rows = a->num_elements() / depth;
  const Dim columns = b->num_elements() / depth;
  if (depth * columns != b->num_elements() || rows * columns != result->num_elements()) return;
  if (!transposes_b &&
      !std::equal(a->dims().end() - contracted_axes, a->dims().end(), b->dims().begin()))
    return;
  const std::optional<Endpoint> product = graph.Add(
      id, "MatMul",
      {graph.AddReshape(id, inputs[0], {rows, depth}),
       graph.AddReshape(id, inputs[1], transposes_b ? Dims{columns, depth} : Dims{depth, columns})},
      {{"T", graph.port({id, 0}).dtype}, {"transpose_b", transposes_b}});
  if (product) graph.ReplaceByIdentity(id, {graph.AddReshape(id, *product, result->dims())});
}

// The gradient of weights that a batch shares is written as a product for each of the batch, and a
// sum of those. That is one deeper product.
void AbsorbSumOverBatch(GraphEditor& graph, int id) {
  const Endpoint summed = graph[id].inputs[0];
  const TypedNode& batch = graph[summed.node];
  const Tensor* const axes = graph.constant(graph[id].inputs[1]);
  if (graph.op(summed.node) != "BatchMatMulV2" || graph.sole_consumer(summed.node) != id ||
      !batch.control_inputs.empty() || graph.may_alias(summed.node) || axes == nullptr ||
      ToDims(*axes) != Dims{0} || !batch.attrs.get<bool>("adj_x") ||
      batch.attrs.get<bool>("adj_y")) {
    return;
  }
  const std::optional<Shape> a = graph.shape(batch.inputs[0]).known();
  const std::optional<Shape> b = graph.shape(batch.inputs[1]).known();
  const std::optional<Shape> result = graph.shape({id, 0}).known();
  if (!a || !b || !result || a->rank() != 3 || b->rank() != 3 || a->dim(0) != b->dim(0)) return;
  const Dim depth = a->dim(0) * a->dim(1);
  const std::optional<Endpoint> product =
      graph.Add(id, "MatMul",
                {graph.AddReshape(id, batch.inputs[0], {depth, a->dim(2)}),
                 graph.AddReshape(id, batch.inputs[1], {depth, b->dim(2)})},
                {{"T", graph.port({id, 0}).dtype}, {"transpose_a", true}});
  if (product) graph.ReplaceByIdentity(id, {graph.AddReshape(id, *product, result->dims())});
}

}  // namespace

void NormalizeProducts(GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  const std::string op = graph.op(id);
  const bool is_batched = op == "BatchMatMul" || op == "BatchMatMulV2";
  if (op == "MatMul" || is_batched) AbsorbTransposes(graph, id);
  if (op == "Conv2D" || op == "DepthwiseConv2dNative") AbsorbPad(graph, id);
  if (graph.dependence(id) == Dependence::kOnControlFlow || !node.control_inputs.empty() ||
      node.num_inputs() != 2 || node.num_outputs() != 1 ||
      !IsFloating(node.output_ports[0].dtype)) {
    return;
  }
  if (is_batched && !node.attrs.get<bool>("adj_x") && graph.shape(node.inputs[1]).rank() == 2) {
    ReplaceByMatMul(graph, id, 1, node.attrs.get<bool>("adj_y"));
  } else if (op == "Sum") {
    AbsorbSumOverBatch(graph, id);
  } else if (op == "Einsum") {
    const std::optional<int> axes = ContractedAxes(node.attrs.get<std::string>("equation"));
    if (axes) ReplaceByMatMul(graph, id, *axes, /*transposes_b=*/false);
  }
}

}  // namespace sluice::internal
