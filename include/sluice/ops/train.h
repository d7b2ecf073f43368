// Optimizers.
#pragma once

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice {

struct GradientDescent {
  Operand learning_rate;
};

struct Adagrad {
  Operand learning_rate;
  double initial_accumulator = 0.1;
};

// Adds a node that takes one step to lower `loss`. With no `variables`, it trains each floating-
// point variable that has a gradient; one that is listed and has none is an error.
//
// The loss and all gradients are computed before any variable changes. Sparse gradients give
// sparse updates, so a step costs what its batch costs, however large the tables are.
Operation Minimize(const Output& loss, const GradientDescent& optimizer,
                   absl::Span<const Output> variables = {});
Operation Minimize(const Output& loss, const Adagrad& optimizer,
                   absl::Span<const Output> variables = {});

}  // namespace sluice
