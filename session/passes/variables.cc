#include "session/passes/variables.h"

#include <absl/container/flat_hash_set.h>

namespace sluice::internal {
namespace {

// Whether each handle or reference among its outputs is its input of the same number.
bool PassesStateOn(const TypedNode& node) {
  return node.op->traits.is_identity || IsLocalTransfer(node);
}

// The node that declares the variable that `at` refers to, if it does. `nodes` gives nodes by
// number.
template <typename Nodes>
const TypedNode& OriginOf(const Nodes& nodes, Endpoint at) {
  while (PassesStateOn(nodes[at.node]) && nodes[at.node].output_ports[at.index].is_state()) {
    at = nodes[at.node].inputs[at.index];
  }
  return nodes[at.node];
}

bool MayChange(const TypedNode& consumer, int input) {
  return consumer.input_ports[input].is_state() && !PassesStateOn(consumer) &&
         consumer.op->traits.state != StateRole::kReadsWhole;
}

}  // namespace

VariableUses FindVariableUses(const PartitionedGraph& graph, absl::Span<const PlacerDevice> devices,
                              VariableStore& store) {
  const auto& nodes = graph.graph.nodes;
  VariableUses uses;
  VariablesByNode variables;
  absl::flat_hash_set<const VariableState*> unfoldable;
  absl::flat_hash_set<std::shared_ptr<VariableState>> aliased;
  absl::flat_hash_set<const VariableState*> written;
  bool is_fed_a_handle = false;  // It could be that of any variable.
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const TypedNode& node = nodes[id];
    is_fed_a_handle |= id < graph.graph.num_feeds && node.output_ports[0].is_state();
    if (const auto kind = VariableState::KindDeclaredBy(node.op->traits)) {
      if (auto state = store.Declare(*kind, node.name, node.attrs); state.ok()) {
        variables[node.name] = *state;
        if (!devices[graph.device_of[id]].is_cpu()) unfoldable.insert(state->get());
      }
    }
    for (int i = 0; i < node.num_inputs(); ++i) {
      const Port& given = graph.graph.port(node.inputs[i]);
      if (!given.is_state()) continue;
      uses.may_change_state |= MayChange(node, i) && node.op->traits.state != StateRole::kReadsPart;
      const auto variable = variables.find(OriginOf(nodes, node.inputs[i]).name);
      if (variable == variables.end()) continue;
      if (MayChange(node, i)) written.insert(variable->second.get());
      if (!node.input_ports[i].is_state()) aliased.insert(variable->second);
    }
  }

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
  graph.Sweep({[&](GraphEditor& /*graph*/, int id) {
    TypedNode& node = graph[id];
    const StateRole role = graph.traits(id).state;
    const bool reads_handle = role == StateRole::kReadsWhole;
    if (!reads_handle && role != StateRole::kDeclaresReference) {
      if (IsTransfer(node)) graph.Infer(id);
      return;
    }
    const auto found = values.find(reads_handle ? OriginOf(graph, node.inputs[0]).name : node.name);
    if (found == values.end()) return;
    const Tensor& value = found->second;
    if (value.dtype() != node.output_ports[0].dtype) return;
    if (reads_handle) node.control_inputs.push_back(node.inputs[0].node);
    graph.Replace(id, "Const", {}, {{"dtype", value.dtype()}, {"value", value}});
  }});
}

}  // namespace sluice::internal
