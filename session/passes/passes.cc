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
}

}  // namespace sluice::internal
