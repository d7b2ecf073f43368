// Calling an op's shape function.
#pragma once

#include <absl/status/status.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

// Fills `outputs` from `inputs`, and drops the input values that the shape function did not look
// at: what is left in `inputs` is all that the result depends on.
absl::Status InferShapes(const TypedNode& node, absl::Span<TensorFacts> inputs,
                         absl::Span<TensorFacts> outputs);

}  // namespace sluice::internal
