#include "session/passes/variables.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace sluice::internal {
namespace {

// Whether each handle or reference among its outputs is its input of the same number.
bool PassesStateOn(const TypedNode& node) {
  return node.op->traits.is_identity || IsLocalTransfer(node) ||
         (node.op->traits.flow == FlowRole::kEnter && !node.output_ports[0].arg->is_reference);
}

// Finds the node that declares the variable that an output refers to, if it does. `Nodes` gives
// nodes by number.
template <typename Nodes>
class Origins {
 public:
  explicit Origins(const Nodes& nodes) : nodes_(nodes) {}

  const TypedNode& Of(Endpoint at) {
    std::vector<std::pair<int, int>> passed;
    while (PassesStateOn(nodes_[at.node]) && nodes_[at.node].output_ports[at.index].is_state()) {
      passed.emplace_back(at.node, at.index);
      const auto known = known_.find(passed.back());
      at = known != known_.end() ? known->second : nodes_[at.node].inputs[at.index];
    }
    for (const std::pair<int, int>& output : passed) known_[output] = at;
    return nodes_[at.node];
  }

 private:
  const Nodes& nodes_;
  absl::flat_hash_map<std::pair<int, int>, Endpoint> known_;  // So no chain is followed twice.
};

bool MayChange(const TypedNode& consumer, int input) {
  return consumer.input_ports[input].is_state() && !PassesStateOn(consumer) &&
         consumer.op->traits.state != StateRole::kReadsWhole;
}

// What the nodes of a graph do with its variables.
struct Accesses {
  absl::flat_hash_set<std::shared_ptr<VariableState>> aliased;
  absl::flat_hash_set<const VariableState*> written;
  bool may_change_state = false;
};

Accesses FindAccesses(const TypedGraph& graph, const VariablesByNode& variables) {
  Accesses accesses;
  Origins origins(graph.nodes);
  for (const TypedNode& node : graph.nodes) {
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (!graph.port(node.inputs[i]).is_state()) continue;
      const TypedNode& origin = origins.Of(node.inputs[i]);
      accesses.may_change_state |= MayChange(node, i) &&
                                   node.op->traits.state != StateRole::kReadsPart &&
                                   origin.op->traits.data == DataRole::kNone;
      const auto variable = variables.find(origin.name);
      if (variable == variables.end()) continue;
      if (MayChange(node, i)) accesses.written.insert(variable->second.get());
      if (!node.input_ports[i].is_state()) accesses.aliased.insert(variable->second);
    }
  }
  return accesses;
}

}  // namespace

VariableUses FindVariableUses(const PartitionedGraph& graph, absl::Span<const PlacerDevice> devices,
                              VariableStore& store) {
  VariablesByNode variables;
  absl::flat_hash_set<const VariableState*> unfoldable;
  bool is_fed_a_handle = false;  // It could be that of any variable.
  for (int id = 0; id < std::ssize(graph.graph.nodes); ++id) {
    const TypedNode& node = graph.graph.nodes[id];
    is_fed_a_handle |= id < graph.graph.num_feeds && node.output_ports[0].is_state();
    const auto kind = VariableState::KindDeclaredBy(node.op->traits);
    if (!kind) continue;
    if (auto state = store.Declare(*kind, node.name, node.attrs); state.ok()) {
      variables[node.name] = *state;
      if (!devices[graph.device_of[id]].is_cpu()) unfoldable.insert(state->get());
    }
  }

  auto [aliased, written, may_change_state] = FindAccesses(graph.graph, variables);
  VariableUses uses;
  uses.may_change_state = may_change_state;
  for (const auto& [name, variable] : variables) {
    if (written.contains(variable.get())) {
      if (aliased.erase(variable) > 0) uses.aliased_and_written.push_back(variable);
    } else if (!is_fed_a_handle && !unfoldable.contains(variable.get())) {
      uses.read_only.emplace(name, variable);
    }
  }
  return uses;
}

void FoldVariables(GraphEditor& graph, const VariableValues& values) {
  Origins origins(graph);
  graph.Sweep({[&](GraphEditor& /*graph*/, int id) {
    TypedNode& node = graph[id];
    const StateRole role = graph.traits(id).state;
    const bool reads_handle = role == StateRole::kReadsWhole;
    if (!reads_handle && role != StateRole::kDeclaresReference) {
      if (IsTransfer(node)) graph.Infer(id);
      return;
    }
    const auto found = values.find(reads_handle ? origins.Of(node.inputs[0]).name : node.name);
    if (found == values.end()) return;
    const Tensor& value = found->second;
    if (value.dtype() != node.output_ports[0].dtype) return;
    if (reads_handle) node.control_inputs.push_back(node.inputs[0].node);
    graph.Replace(id, "Const", {}, {{"dtype", value.dtype()}, {"value", value}});
  }});
}

}  // namespace sluice::internal
