#include <algorithm>

#include "kernels/loops/loops.h"
#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// The loop that computes a node, if it takes and gives floats in shapes that are known.
std::optional<std::string> LoopOf(const GraphEditor& graph, int id) {
  const TypedNode& node = graph[id];
  if (node.num_outputs() != 1 || node.num_inputs() < 1 || node.num_inputs() > 2)
    return std::nullopt;
  const DType dtype = node.output_ports[0].dtype;
  const auto fits = [&](Endpoint at) {
    return graph.port(at).dtype == dtype && graph.shape(at).known();
  };
  if ((dtype != DType::kFloat && dtype != DType::kDouble) || !fits({id, 0}) ||
      !std::ranges::all_of(node.inputs, fits)) {
    return std::nullopt;
  }
  const std::string& op = graph.op(id);
  if (op == "BiasAdd" && node.attrs.get<std::string>("data_format") == "NHWC") return "Add";
  const bool has_loop = node.num_inputs() == 1 ? AllLoops<UnaryLoop>().contains({op, dtype})
                                               : AllLoops<BinaryLoop>().contains({op, dtype});
  return has_loop && node.op->attrs.size() == 1 ? std::optional(op) : std::nullopt;
}

// For a node and a sole consumer that both have loops, whether its result need never be in memory.
bool JoinsConsumer(const GraphEditor& graph, int id, int consumer) {
  return graph.shape({id, 0}) == graph.shape({consumer, 0});
}

bool EndsATree(const GraphEditor& graph, int id) {
  if (!LoopOf(graph, id)) return false;
  const std::optional<int> consumer = graph.sole_consumer(id);
  return !consumer || !LoopOf(graph, *consumer) || !JoinsConsumer(graph, id, *consumer);
}

std::vector<int> TreeEndingIn(const GraphEditor& graph, int root) {
  std::vector<int> members = {root};
  for (size_t next = 0; next < members.size(); ++next) {
    const int member = members[next];
    for (const Endpoint input : graph[member].inputs) {
      if (members.back() != input.node && graph.sole_consumer(input.node) == member &&
          LoopOf(graph, input.node) && JoinsConsumer(graph, input.node, member)) {
        members.push_back(input.node);
      }
    }
  }
  std::ranges::sort(members);
  return members;
}

}  // namespace

void FuseElementwise(GraphEditor& graph, int id) {
  if (!EndsATree(graph, id)) return;
  const std::vector<int> members = TreeEndingIn(graph, id);
  if (members.size() == 1) return;

  // Operands count the results of the steps first, and then the inputs.
  absl::flat_hash_map<Endpoint, int64_t> operand_of;
  operand_of.reserve(members.size());
  for (const int member : members) operand_of.emplace(Endpoint{member, 0}, std::ssize(operand_of));
  GraphEditor::Inputs inputs;
  std::vector<std::string> steps;
  steps.reserve(members.size());
  std::vector<int64_t> operands;
  absl::InlinedVector<int, 2> control_inputs;
  for (const int member : members) {
    const TypedNode& node = graph[member];
    steps.push_back(LoopOf(graph, member).value());
    for (const Endpoint input : node.inputs) {
      const auto [operand, is_new] = operand_of.try_emplace(input, std::ssize(operand_of));
      if (is_new) inputs.push_back(input);
      operands.push_back(operand->second);
    }
    control_inputs.insert(control_inputs.end(), node.control_inputs.begin(),
                          node.control_inputs.end());
  }
  if (graph.Replace(id, "_FusedElementwise", inputs,
                    {{"T", graph.port({id, 0}).dtype},
                     {"N", std::ssize(inputs)},
                     {"steps", std::move(steps)},
                     {"operands", std::move(operands)}})) {
    graph[id].control_inputs = std::move(control_inputs);
  }
}

}  // namespace sluice::internal
