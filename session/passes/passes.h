// Rewrites that keep what a run gives and what it changes. Each is a rule for GraphEditor::Sweep.
// One that makes a node needless turns it into an Identity, which BypassIdentities then skips.
#pragma once

#include <cstddef>

#include <absl/container/flat_hash_map.h>

#include "session/passes/graph_editor.h"

namespace sluice::internal {

// Takes each input from before the identities that it comes through.
void BypassIdentities(GraphEditor& graph, int id);

// Drops the control inputs that change nothing, or that other inputs imply.
void DropNeedlessOrder(GraphEditor& graph, int id);

// Makes a Const of a node whose inputs are constants, or whose value follows from their shapes.
void FoldConstants(GraphEditor& graph, int id);

// Drops arithmetic and moves that do nothing, such as x * 1, or a Transpose of axes of size 1.
void SimplifyAlgebra(GraphEditor& graph, int id);

// Lets one node stand for all that have its op, inputs and attrs. One object serves one sweep.
class MergeDuplicates {
 public:
  void operator()(GraphEditor& graph, int id) const;

 private:
  // The first node that must give the same outputs as this one, which may be this one.
  int FirstLike(const GraphEditor& graph, int id) const;

  mutable absl::flat_hash_map<size_t, int> first_by_hash_;
};

// Finds the variables of loops that keep their shapes, so that the other passes know them. Returns
// whether there is a loop.
bool InferShapesInLoops(GraphEditor& graph);

// Computes before a loop what is the same in each turn, and the products of all the items that a
// loop reads from a list.
void HoistInvariants(GraphEditor& graph, int id);

// Makes one node of a GELU, a SiLU, a layer norm or an RMS norm.
void FuseFormulas(GraphEditor& graph, int id);

// Makes one node of the two products of attention and the softmax between them.
void FuseAttention(GraphEditor& graph, int id);

// Makes a MatMul of an Einsum or a BatchMatMul that is one, and moves a Transpose or a Pad into the
// product or the convolution that follows it.
void NormalizeProducts(GraphEditor& graph, int id);

// Moves a bias, a batch norm, a residual sum and an activation into the product before them.
void FuseProducts(GraphEditor& graph, int id);

// Makes one node of a depthwise convolution and the pointwise ones around it.
void FuseSeparable(GraphEditor& graph, int id);

// Gives 3 x 3 convolutions and their gradients the ops that may use Winograd's transform.
void AllowWinograd(GraphEditor& graph, int id);

// Makes one pass over memory of a tree of elementwise ops.
void FuseElementwise(GraphEditor& graph, int id);

// All of the above.
void Optimize(GraphEditor& graph);

}  // namespace sluice::internal
