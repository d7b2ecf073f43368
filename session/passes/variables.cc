#include "session/passes/variables.h"

#include <absl/container/flat_hash_set.h>

namespace sluice::internal {
namespace {

bool PassesHandlesOn(const TypedNode& node) {
  return node.op->name == "Identity" || node.op->name == "IdentityN";
}

// The node that declares the variable that `at` refers to, if it does. `nodes` gives nodes by
// number.
template <typename Nodes>
const TypedNode& OriginOf(const Nodes& nodes, Endpoint at) {
  while (PassesHandlesOn(nodes[at.node]) &&
         nodes[at.node].output_ports[at.index].dtype == DType::kResource) {
    at = nodes[at.node].inputs[at.index];
  }
  return nodes[at.node];
}

bool MayChange(const TypedNode& consumer, int input) {
  const Port& port = consumer.input_ports[input];
  return port.arg->is_reference || (port.dtype == DType::kResource && !PassesHandlesOn(consumer) &&
                                    consumer.op->name != "ReadVariableOp");
}

}  // namespace

VariablesByNode FindReadOnlyVariables(const TypedGraph& graph, VariableStore& store) {
  VariablesByNode variables;
  absl::flat_hash_set<const VariableState*> changed;
  for (const TypedNode& node : graph.nodes) {
    // A handle that is fed could be that of any variable.
    if (node.op->name == "_Feed" && node.output_ports[0].dtype == DType::kResource) return {};
    if (const auto kind = VariableState::KindDeclaredBy(node.op->name)) {
      if (auto state = store.Declare(*kind, node.name, node.attrs); state.ok())
        variables[node.name] = *state;
    }
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (!MayChange(node, i)) continue;
      const auto variable = variables.find(OriginOf(graph.nodes, node.inputs[i]).name);
      if (variable != variables.end()) changed.insert(variable->second.get());
    }
  }
  absl::erase_if(variables,
                 [&](const auto& entry) { return changed.contains(entry.second.get()); });
  return variables;
}

void FoldVariables(GraphEditor& graph, const VariablesByNode& variables) {
  graph.Sweep({[&](GraphEditor& /*graph*/, int id) {
    TypedNode& node = graph[id];
    const bool reads_handle = node.op->name == "ReadVariableOp";
    if (!reads_handle &&
        VariableState::KindDeclaredBy(node.op->name) != VariableState::Kind::kReference)
      return;
    const auto variable =
        variables.find(reads_handle ? OriginOf(graph, node.inputs[0]).name : node.name);
    if (variable == variables.end()) return;
    const absl::StatusOr<Tensor> value = variable->second->Read();
    if (!value.ok() || value->dtype() != node.output_ports[0].dtype) return;
    if (reads_handle) node.control_inputs.push_back(node.inputs[0].node);
    graph.Replace(id, "Const", {}, {{"dtype", value->dtype()}, {"value", *value}});
  }});
}

}  // namespace sluice::internal
