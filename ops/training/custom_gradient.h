// Gradients that a model's author gave to single nodes, in place of those of their ops.
#pragma once

#include <absl/status/statusor.h>

#include "sluice/op.h"

namespace sluice::internal {

// For a node of which HasCustomGradient holds. Fails if the graph does not say what the gradient
// is, since the op's own would be wrong.
absl::StatusOr<Gradients> CustomGradient(const Operation& operation, const GradientContext& c);

}  // namespace sluice::internal
