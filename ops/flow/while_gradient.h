// The gradient of a loop.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

// Runs the loop again, recording its variables as each iteration starts. A second loop goes back
// through the records, repeating each iteration to differentiate it. So memory grows with the
// variables alone, and a body that would not repeat itself is an error.
Gradients WhileGradient(const GradientContext& c);

}  // namespace sluice::internal
