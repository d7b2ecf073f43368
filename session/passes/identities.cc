#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

// Whether output `at` is no more than that node's input of the same number.
bool IsBareIdentity(const GraphEditor& graph, Endpoint at) {
  if (!graph.traits(at.node).is_identity) return false;
  const Endpoint input = graph[at.node].inputs[at.index];
  if (graph.port(input).arg->is_reference) return false;  // It says when the variable is read.
  return graph.num_dependent_inputs(at.node) ==
         (graph.dependence(input.node) == Dependence::kNone ? 0 : 1);
}

}  // namespace

void BypassIdentities(GraphEditor& graph, int id) {
  for (Endpoint& input : graph[id].inputs) {
    while (IsBareIdentity(graph, input)) input = graph[input.node].inputs[input.index];
  }
}

}  // namespace sluice::internal
