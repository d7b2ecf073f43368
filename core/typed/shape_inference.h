// Calling an op's shape function.
#pragma once

#include <absl/status/status.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

// A view of what is known about an input.
struct InputFacts {
  static InputFacts Of(const TensorFacts& facts) { return {&facts.shape, facts.value.get()}; }
  static InputFacts Unknown();

  const PartialShape* shape;
  const Tensor* value = nullptr;  // Null if it is not known.
};

// Fills `outputs` from `inputs`, and drops the input values that the shape function did not look
// at: what is left in `inputs` is all that the result depends on.
absl::Status InferShapes(const TypedNode& node, absl::Span<InputFacts> inputs,
                         absl::Span<TensorFacts> outputs);

}  // namespace sluice::internal
