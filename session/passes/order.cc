#include <algorithm>

#include <absl/container/flat_hash_set.h>

#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// How many edges are followed for a node, so that a sweep stays linear.
constexpr int kSearchLimit = 256;

// Whether a node runs once after all of its inputs, and only if none of them is dead.
bool WaitsPlainly(const GraphEditor& graph, int id) {
  return graph.dependence(id) != Dependence::kOnControlFlow || graph.may_take_constants(id);
}

// Hands what its constants wait for to a node itself, and gives it constants that wait for nothing.
void TakeOverOrderOfConstants(GraphEditor& graph, int id) {
  TypedNode& node = graph[id];
  for (Endpoint& input : node.inputs) {
    const TypedNode& producer = graph[input.node];
    if (producer.control_inputs.empty()) continue;
    const bool is_const = graph.op(input.node) == "Const";
    const bool bundles_constant =
        graph.op(input.node) == "IdentityN" &&
        graph.constant(producer.inputs[input.index]) != nullptr &&
        graph.num_dependent_inputs(input.node) == std::ssize(producer.control_inputs);
    if (!is_const && !bundles_constant) continue;
    node.control_inputs.insert(node.control_inputs.end(), producer.control_inputs.begin(),
                               producer.control_inputs.end());
    input = is_const ? graph.AddConstant(input.node, producer.attrs.get<Tensor>("value"))
                     : producer.inputs[input.index];
  }
}

// To wait for a node whose result nothing takes is to wait for its inputs. TensorFlow makes each
// gradient wait for its siblings, such as that of a network's input.
void SkipUnusedNodes(GraphEditor& graph, int id) {
  constexpr size_t kMostInputsTakenOver = 16;
  auto& waits_for = graph[id].control_inputs;
  // No control edge can stand for one output of a Switch.
  const auto is_of_switch = [&](Endpoint at) {
    return RoleOf(graph[at.node]) == FlowRole::kSwitch;
  };
  auto pending = std::exchange(waits_for, {});
  for (auto edges_left = kSearchLimit + std::ssize(pending); !pending.empty(); --edges_left) {
    const int input = pending.back();
    pending.pop_back();
    const TypedNode& other = graph[input];
    const bool may_skip = (graph.is_only_waited_for(input) || graph.op(input) == "Const") &&
                          WaitsPlainly(graph, input) &&
                          std::ranges::none_of(other.inputs, is_of_switch);
    if (edges_left <= 0 || !may_skip || !graph.is_pure(input) || IsTransfer(other) ||
        other.inputs.size() + other.control_inputs.size() > kMostInputsTakenOver) {
      waits_for.push_back(input);
      continue;
    }
    for (const Endpoint earlier : other.inputs) pending.push_back(earlier.node);
    pending.insert(pending.end(), other.control_inputs.begin(), other.control_inputs.end());
  }
}

// Some of the nodes that end alive before `id` starts, even without a control edge of its own to
// them.
absl::flat_hash_set<int> ImpliedPredecessors(const GraphEditor& graph, int id, int earliest) {
  absl::flat_hash_set<int> found;
  std::vector<int> queue(graph[id].control_inputs.begin(), graph[id].control_inputs.end());
  int edges_left = kSearchLimit;
  const auto follow = [&](int input) {
    if (input >= earliest && found.insert(input).second) queue.push_back(input);
    return --edges_left > 0;
  };
  bool goes_on = std::ranges::all_of(graph[id].inputs, follow, &Endpoint::node);
  for (size_t next = 0; goes_on && next < queue.size(); ++next) {
    if (!WaitsPlainly(graph, queue[next])) continue;
    const TypedNode& node = graph[queue[next]];
    goes_on = std::ranges::all_of(node.inputs, follow, &Endpoint::node) &&
              std::ranges::all_of(node.control_inputs, follow);
  }
  return found;
}

}  // namespace

void DropNeedlessOrder(GraphEditor& graph, int id) {
  const bool waits_plainly = WaitsPlainly(graph, id);
  if (waits_plainly) {
    TakeOverOrderOfConstants(graph, id);
    SkipUnusedNodes(graph, id);
  }
  auto& waits_for = graph[id].control_inputs;
  const auto drop = [&](const auto& is_needless) {
    waits_for.erase(std::ranges::remove_if(waits_for, is_needless).begin(), waits_for.end());
  };
  drop([&](int input) { return graph.dependence(input) == Dependence::kNone; });
  std::ranges::sort(waits_for);
  waits_for.erase(std::ranges::unique(waits_for).begin(), waits_for.end());
  if (!waits_plainly || waits_for.empty()) return;
  const absl::flat_hash_set<int> implied = ImpliedPredecessors(graph, id, waits_for.front());
  drop([&](int input) { return implied.contains(input); });
}

}  // namespace sluice::internal
