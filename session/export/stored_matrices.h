// Finding the constants of a graph that could be stored in a block format.
#pragma once

#include <optional>
#include <vector>

#include "sluice/graph.h"

namespace sluice::internal {

// A constant, seen as the rows that blocks are cut from: those of a table, or for a product the
// weights that go into one result.
struct StoredMatrix {
  friend bool operator==(const StoredMatrix&, const StoredMatrix&) = default;

  const Node* constant;
  Dim width;
  bool is_transposed = false;  // Whether its elements lie as [width, rows].
};

// A node that could read a StoredMatrix in blocks.
struct MatrixUse {
  bool is_lookup() const { return input == 0; }

  StoredMatrix matrix;
  int input;
  // A product sums over the last axes of its first operand, and puts these in their place.
  int summed_axes = 0;
  Dims result_dims = {};
};

// For a Gather of the rows of a constant matrix of floats, and for a MatMul, a BatchMatMul or an
// Einsum that multiplies by one.
std::optional<MatrixUse> FindMatrixUse(const Graph& graph, const Node& node);

// The nodes that hand a tensor on, and last the one that makes it. Empty if there is none.
std::vector<const Node*> PathToSource(const Graph& graph, TensorName tensor);

}  // namespace sluice::internal
