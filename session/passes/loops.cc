// What is the same in each turn of a loop: shapes, and values that can be computed before it.
#include <algorithm>
#include <ranges>

#include <absl/container/flat_hash_set.h>

#include "core/flow/roles.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

constexpr int kMostIdentities = 64;  // So that a sweep stays linear.
// A product of more rows gains nothing from being joined to others.
constexpr Dim kMostRowsToJoin = 16;
constexpr int64_t kMostJoinedElements = int64_t{1} << 22;

Endpoint BeforeIdentities(const GraphEditor& graph, Endpoint at) {
  for (int i = 0; i < kMostIdentities && graph.traits(at.node).is_identity; ++i) {
    at = graph[at.node].inputs[at.index];
  }
  return at;
}

// The Enter that gives `at` its value in every turn, if there is one.
std::optional<int> InvariantEnter(const GraphEditor& graph, Endpoint at) {
  const int id = BeforeIdentities(graph, at).node;
  const bool is_invariant = graph.op(id) == "Enter" && graph[id].attrs.get<bool>("is_constant") &&
                            graph[id].control_inputs.empty() && !graph.may_alias(id);
  return is_invariant ? std::optional(id) : std::nullopt;
}

// Brings `value` into the loop that `enter` leads into.
std::optional<Endpoint> EnterBeside(GraphEditor& graph, int enter, std::optional<Endpoint> value) {
  if (!value) return std::nullopt;
  Attrs attrs = graph[enter].attrs;
  attrs.Set("T", graph.port(*value).dtype);
  return graph.Add(enter, "Enter", {*value}, std::move(attrs));
}

// A node that no longer takes an input still waits for it, and is dead if that is.
void TakeConstantsFromOutside(GraphEditor& graph, int id) {
  for (Endpoint& input : graph[id].inputs) {
    const std::optional<int> enter = InvariantEnter(graph, input);
    const Endpoint source = enter ? BeforeIdentities(graph, graph[*enter].inputs[0]) : input;
    if (!enter || graph.constant(source) == nullptr) continue;
    graph[id].control_inputs.push_back(input.node);
    input = source;
  }
}

// Only what cannot fail, nor take much memory: the loop may have no turn, or the node be on a
// branch within it.
void HoistArithmetic(GraphEditor& graph, int id) {
  TypedNode& node = graph[id];
  const std::string& op = graph.op(id);
  if ((!node.op->is_elementwise && op != "MatMul" && op != "Transpose") ||
      node.num_outputs() != 1 || !IsFloating(node.output_ports[0].dtype) ||
      !node.outputs[0].shape.known()) {
    return;
  }
  GraphEditor::Inputs outside;
  std::vector<int> within;
  std::optional<int> enter;
  int64_t most_elements = kMostJoinedElements;
  for (const Endpoint input : node.inputs) {
    const Shape shape = graph.shape(input).known().value_or(Shape());
    most_elements = std::max(most_elements, shape.num_elements());
    if (graph.constant(input) != nullptr) {
      outside.push_back(input);
      continue;
    }
    enter = InvariantEnter(graph, input);
    if (!enter || !IsFloating(graph.port(input).dtype) || !graph.shape(input).known()) return;
    outside.push_back(graph[*enter].inputs[0]);
    within.push_back(input.node);
  }
  if (!enter || node.outputs[0].shape.known()->num_elements() > most_elements) return;
  const auto hoisted = EnterBeside(graph, *enter, graph.Add(id, op.c_str(), outside, node.attrs));
  if (!hoisted) return;
  node.control_inputs.insert(node.control_inputs.end(), within.begin(), within.end());
  graph.ReplaceByIdentity(id, {*hoisted});
}

// A recurrent layer multiplies one step of its input in each turn. One product of all the steps
// reads the weights only once.
void HoistProductOfItems(GraphEditor& graph, int id) {
  TypedNode& product = graph[id];
  const TypedNode& item = graph[product.inputs[0].node];
  const Tensor* const weights = graph.constant(product.inputs[1]);
  if (graph.op(product.inputs[0].node) != "TensorListGetItem" || weights == nullptr ||
      product.attrs.get<bool>("transpose_a")) {
    return;
  }
  const std::optional<int> enter = InvariantEnter(graph, item.inputs[0]);
  if (!enter) return;
  const int list = BeforeIdentities(graph, graph[*enter].inputs[0]).node;
  if (graph.op(list) != "TensorListFromTensor") return;
  const Endpoint steps = graph[list].inputs[0];
  const std::optional<Shape> shape = graph.shape(steps).known();
  if (!shape || shape->rank() != 3 || shape->dim(1) > kMostRowsToJoin || weights->rank() != 2 ||
      shape->num_elements() == 0 || graph.constant(steps) != nullptr) {
    return;
  }
  const Dim rows = shape->dim(0) * shape->dim(1);
  const Dim columns = weights->dim(product.attrs.get<bool>("transpose_b") ? 0 : 1);
  if (columns > kMostJoinedElements / rows) return;
  const std::optional<Endpoint> all = graph.Add(
      id, "MatMul", {graph.AddReshape(id, steps, {rows, shape->dim(2)}), product.inputs[1]},
      product.attrs);
  if (!all) return;
  const Endpoint any_shape = graph.AddConstant(id, Tensor::Scalar<int32_t>(-1));
  const Attrs of_items = {{"element_dtype", weights->dtype()}, {"shape_type", DType::kInt32}};
  const std::optional<Endpoint> products = EnterBeside(
      graph, *enter,
      graph.Add(id, "TensorListFromTensor",
                {graph.AddReshape(id, *all, {shape->dim(0), shape->dim(1), columns}), any_shape},
                of_items));
  if (!products) return;
  const std::optional<Endpoint> product_of_item =
      graph.Add(id, "TensorListGetItem", {*products, item.inputs[1], any_shape},
                {{"element_dtype", weights->dtype()}});
  if (!product_of_item) return;
  auto& waits_for = graph[product_of_item->node].control_inputs;
  waits_for = item.control_inputs;
  waits_for.push_back(item.inputs[0].node);
  // The Reshape only tells the passes its shape.
  graph.ReplaceByIdentity(id, {graph.AddReshape(id, *product_of_item, {shape->dim(1), columns})});
}

// The Merges whose shapes are not those that the next turn gives them.
std::vector<std::string> MergesThatChangeShape(const GraphEditor& graph) {
  absl::flat_hash_map<absl::string_view, int> next_iterations;
  for (int id = 0; id < graph.size(); ++id) {
    if (RoleOf(graph[id]) == FlowRole::kNextIteration) next_iterations[graph[id].name] = id;
  }
  std::vector<std::string> changing;
  for (int id = 0; id < graph.size(); ++id) {
    const auto changes = [&](const BackEdge& edge) {
      const PartialShape& assumed = graph.shape({id, 0});
      return assumed.has_rank() &&
             assumed != graph.shape({next_iterations.at(edge.next_iteration), 0});
    };
    if (std::ranges::any_of(graph[id].back_edges, changes)) changing.emplace_back(graph[id].name);
  }
  return changing;
}

}  // namespace

// By induction: it assumes that each variable keeps its first shape, and checks that a turn then
// gives that shape back. Those that fail are taken for unknown in the next round.
bool InferShapesInLoops(GraphEditor& graph) {
  constexpr int kMostRounds = 4;
  if (std::ranges::all_of(std::views::iota(0, graph.size()),
                          [&](int id) { return graph[id].back_edges.empty(); }))
    return false;
  absl::flat_hash_set<std::string> changing;
  for (int round = 0; round <= kMostRounds; ++round) {
    graph.Sweep({[&](GraphEditor& /*graph*/, int id) {
      graph.Infer(id);
      TypedNode& node = graph[id];
      if (node.back_edges.empty()) return;
      const bool may_keep = round < kMostRounds && graph.op(id) == "Merge" &&
                            node.inputs.size() == 1 && !IsHandle(node.output_ports[0].dtype) &&
                            !changing.contains(node.name);
      node.outputs[0].shape = may_keep ? graph.shape(node.inputs[0]) : PartialShape::Unknown();
    }});
    const std::vector<std::string> failed = MergesThatChangeShape(graph);
    if (failed.empty()) break;
    changing.insert(failed.begin(), failed.end());
  }
  return true;
}

void HoistInvariants(GraphEditor& graph, int id) {
  if (graph.dependence(id) != Dependence::kOnControlFlow || !graph.is_pure(id) ||
      !graph.may_take_constants(id) || graph.traits(id).is_identity) {
    return;
  }
  TakeConstantsFromOutside(graph, id);
  HoistArithmetic(graph, id);
  if (graph.op(id) == "MatMul") HoistProductOfItems(graph, id);
}

}  // namespace sluice::internal
