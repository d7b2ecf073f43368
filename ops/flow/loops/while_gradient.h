// The gradient of a loop.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

// Puts a loop in the place of the node that also records what the gradient of each turn needs, and
// adds a second loop that goes back through those records. No turn is repeated, so the body may
// draw random numbers and change variables.
Gradients WhileGradient(const GradientContext& c);

}  // namespace sluice::internal
