#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

void InferAgain(GraphEditor& graph, int id) { graph.Infer(id); }

bool Reduce(GraphEditor& graph) {
  return graph.Sweep({BypassIdentities, DropNeedlessOrder, InferAgain, FoldConstants,
                      SimplifyAlgebra, MergeDuplicates()});
}

}  // namespace

void Optimize(GraphEditor& graph) {
  bool has_changed = Reduce(graph);
  const auto apply = [&](std::initializer_list<GraphEditor::Rule> rules) {
    // Once a reduction has found nothing, only a change gives the next one anything to find.
    if (graph.Sweep(rules) || has_changed) has_changed = Reduce(graph);
  };
  apply({HoistInvariants, FuseFormulas, NormalizeProducts, FuseAttention});
  has_changed |= InferShapesInLoops(graph);
  apply({FuseProducts});
  apply({FuseSeparable, AllowWinograd});
  graph.Sweep({FuseElementwise});
  if (getenv("DUMP"))
    for (int i = 0; i < graph.size(); ++i) {
      if (graph.constant({i, 0})) continue;
      printf("%d %s(", i, graph[i].op->name.c_str());
      for (auto e : graph[i].inputs)
        graph.constant(e) ? printf("c ") : printf("%d:%d ", e.node, e.index);
      for (int e : graph[i].control_inputs) printf("^%d ", e);
      printf(") %s\n", graph[i].outputs.empty()
                           ? ""
                           : absl::StrFormat("%s", graph[i].outputs[0].shape).c_str());
    }
}

}  // namespace sluice::internal
