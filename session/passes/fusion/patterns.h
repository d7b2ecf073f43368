// Recognising a formula, however its graph was written.
#pragma once

#include <optional>
#include <vector>

#include "session/passes/graph_editor.h"

namespace sluice::internal {

// The node that gives `at`, if it has this op and waits for nothing but its inputs.
const TypedNode* Producer(const GraphEditor& graph, Endpoint at, absl::string_view op);

// Whether a node gives one float32 tensor of a known shape, whenever its inputs are there.
bool IsPlainFloatNode(const GraphEditor& graph, int id);

// Empty unless `at` is a finite float32 constant of one element.
std::optional<float> ScalarAt(const GraphEditor& graph, Endpoint at);

// A sum of terms, in no particular order. Its arithmetic broadcasts.
struct Term {
  double coefficient;
  std::vector<Endpoint> factors;
};
using Polynomial = std::vector<Term>;

// Multiplies out the sums, products and small powers that lead to `at`, down to what `is_factor`
// accepts or to other ops. Empty if that takes more than a few steps.
Polynomial Expand(const GraphEditor& graph, Endpoint at,
                  absl::FunctionRef<bool(Endpoint)> is_factor);

// Whether the terms are the same, to the precision of a float.
bool AreEqual(Polynomial a, Polynomial b);

// The first few tensors that such sums and products lead back to from `at`, the nearest first.
Endpoints OperandsNear(const GraphEditor& graph, Endpoint at);

}  // namespace sluice::internal
