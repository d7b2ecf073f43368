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
  for (const auto rule : {NormalizeProducts, FuseProducts}) {
    // Once a reduction has found nothing, only a change gives the next one anything to find.
    if (graph.Sweep({rule}) || has_changed) has_changed = Reduce(graph);
  }
  graph.Sweep({FuseElementwise});
}

}  // namespace sluice::internal
