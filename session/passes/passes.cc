#include "session/passes/passes.h"

namespace sluice::internal {
namespace {

void InferAgain(GraphEditor& graph, int id) { graph.Infer(id); }

void Reduce(GraphEditor& graph) {
  graph.Sweep({BypassIdentities, DropNeedlessOrder, InferAgain, FoldConstants, SimplifyAlgebra,
               MergeDuplicates()});
}

}  // namespace

void Optimize(GraphEditor& graph) {
  Reduce(graph);
  graph.Sweep({NormalizeProducts});
  Reduce(graph);
  graph.Sweep({FuseProducts});
  Reduce(graph);
  graph.Sweep({FuseElementwise});
}

}  // namespace sluice::internal
