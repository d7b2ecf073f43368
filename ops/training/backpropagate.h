// The general form of AddGradients.
#pragma once

#include <absl/types/span.h>

#include "sluice/gradients.h"

namespace sluice::internal {

// Floats have them, and so do the variables and the lists that may hold floats.
bool HasGradients(const Output& x);

// The gradients of `xs`, given `seeds` as those of `ys`.
Gradients Backpropagate(absl::Span<const Output> ys, absl::Span<const Output> seeds,
                        absl::Span<const Output> xs);

}  // namespace sluice::internal
