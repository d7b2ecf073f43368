// Summing, over the turns of a loop, the gradient of a tensor that all of them read.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "ops/flow/function_builder.h"
#include "sluice/gradients.h"

namespace sluice::internal {

// Some variables of the backward loop.
struct Carried {
  std::vector<Output> initial;    // In the graph that has the loop.
  std::vector<Output> arguments;  // In its body.
  std::vector<Output> next;
};

// A turn costs what its own term does: rows are collected as they are, and a slice is added in
// place. `term` is in `body`, and `x` and `upstream`, which is a further term, outside.
Carried Accumulate(const Gradient& term, const Output& x, const Gradient& upstream,
                   FunctionBuilder& body);
// The gradient of `x`, given the last values of those variables.
Gradient TotalOf(absl::Span<const Output> last, const Gradient& term, const Output& x,
                 const Gradient& upstream);

}  // namespace sluice::internal
