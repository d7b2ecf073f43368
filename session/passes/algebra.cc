#include <algorithm>

#include "core/tensor/integers.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

bool IsAll(const Tensor* constant, double number) {
  if (constant == nullptr || !(IsFloating(constant->dtype()) || IsInteger(constant->dtype())))
    return false;
  const Tensor wide = constant->Cast(DType::kDouble).value_or(Tensor());
  return wide.has_value() &&
         std::ranges::all_of(wide.values<double>(), [&](double x) { return x == number; });
}

// The other operand of x + 0, 1 * x and the like, if it has the result's shape.
std::optional<Endpoint> BesideNeutralOperand(const GraphEditor& graph, int id) {
  const std::string& op = graph.op(id);
  const bool is_sum = op == "Add" || op == "AddV2";
  if (!is_sum && op != "Sub" && op != "Mul" && op != "RealDiv") return std::nullopt;
  const auto& inputs = graph[id].inputs;
  for (int side = is_sum || op == "Mul" ? 0 : 1; side < 2; ++side) {
    const Tensor* constant = graph.constant(inputs[side]);
    const PartialShape& shape = graph.shape(inputs[1 - side]);
    const bool keeps_shape =
        constant != nullptr &&
        (constant->rank() == 0 || (shape.known() && shape == graph.shape({id, 0})));
    if (keeps_shape && IsAll(constant, is_sum || op == "Sub" ? 0 : 1)) return inputs[1 - side];
  }
  return std::nullopt;
}

bool MovesOnlyAxesOfSizeOne(const Shape& shape, const Tensor& permutation) {
  Dims moved;
  for (const int64_t axis : Integers(permutation)) {
    if (shape.dim(static_cast<int>(axis)) != 1)
      moved.push_back((axis + shape.rank()) % shape.rank());
  }
  return std::ranges::is_sorted(moved);
}

// Whether the result has the elements of input 0, in their order.
bool OnlyReshapes(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  if (node.inputs.empty() || node.num_outputs() != 1) return false;
  const std::optional<Shape> from = graph.shape(node.inputs[0]).known();
  const std::optional<Shape> to = node.outputs[0].shape.known();
  const auto is_constant = [&](Endpoint input) { return graph.constant(input) != nullptr; };
  if (!from || !to || from->num_elements() != to->num_elements() ||
      !std::all_of(node.inputs.begin() + 1, node.inputs.end(), is_constant)) {
    return false;
  }
  if (graph.op(id) == "Transpose")
    return MovesOnlyAxesOfSizeOne(*from, *graph.constant(node.inputs[1]));
  return graph.traits(id).reshapes_at_equal_size && from->num_elements() > 0;
}

// The input that a node passes on as it is.
std::optional<Endpoint> UnchangedInput(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  const std::string& op = graph.op(id);
  if ((op == "Cast" && node.input_ports[0].dtype == node.output_ports[0].dtype) ||
      (op == "AddN" && node.num_inputs() == 1)) {
    return node.inputs[0];
  }
  if (op == "Neg" && graph.op(node.inputs[0].node) == "Neg" &&
      graph[node.inputs[0].node].control_inputs.empty()) {
    return graph[node.inputs[0].node].inputs[0];
  }
  return BesideNeutralOperand(graph, id);
}

void ReplaceByReshape(GraphEditor& graph, int id) {
  Endpoint x = graph[id].inputs[0];
  if (graph.op(x.node) == "Reshape" && graph[x.node].control_inputs.empty() &&
      OnlyReshapes(graph, x.node)) {
    x = graph[x.node].inputs[0];
  }
  const PartialShape shape = graph.shape({id, 0});
  if (graph.shape(x) == shape) {
    graph.ReplaceByIdentity(id, {x});
  } else if (graph.op(id) != "Reshape" || x != graph[id].inputs[0]) {
    graph.Replace(id, "Reshape", {x, graph.AddConstant(id, Tensor::Vector<int64_t>(shape.dims()))},
                  {{"T", graph.port(x).dtype}, {"Tshape", DType::kInt64}});
  }
}

}  // namespace

void SimplifyAlgebra(GraphEditor& graph, int id) {
  if (graph[id].inputs.empty()) return;
  // People write v + 0 to get a copy of a reference variable that later updates leave alone.
  if (const std::optional<Endpoint> input = UnchangedInput(graph, id)) {
    if (!graph.may_alias(input->node)) graph.ReplaceByIdentity(id, {*input});
  } else if (graph.dependence(id) != Dependence::kOnControlFlow && OnlyReshapes(graph, id) &&
             !graph.may_alias(graph[id].inputs[0].node)) {
    ReplaceByReshape(graph, id);
  }
}

}  // namespace sluice::internal
