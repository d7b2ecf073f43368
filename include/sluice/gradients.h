// Reverse-mode differentiation, which adds the nodes that compute gradients to a graph.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

// The gradient of a tensor: absent, dense, or sparse. A sparse one is zero but for some rows, and
// a row that is listed more than once gets the sum.
struct Gradient {
  Gradient() = default;
  Gradient(Output dense) : values(std::move(dense)) {}  // NOLINT(*-explicit-constructor)
  Gradient(Output row_indices, Output rows)
      : indices(std::move(row_indices)), values(std::move(rows)) {}

  bool exists() const { return values.is_valid(); }
  bool is_sparse() const { return indices.is_valid(); }

  Output indices;  // A vector, if the gradient is sparse.
  Output values;
};

using Gradients = std::vector<Gradient>;

// Adds nodes under "gradients/" that compute the derivative of the sum of `y`'s elements by each of
// `xs`. For a variable, that is by its value. It is absent for an x that y does not depend on.
Gradients AddGradients(const Output& y, absl::Span<const Output> xs);

// For an `x` that gets no gradient from `y`, the words that follow its name in a message, such as
// "has no path to the loss 'y'".
std::string WhyNoGradient(const Output& x, const Output& y);

// The gradient of `x` as a tensor of x's shape.
Output ToDense(const Gradient& gradient, const Output& x);

}  // namespace sluice
