// What the parts of a model are for. Most files do not say, so much of this is a guess.
#pragma once

#include <optional>

#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "inspect/outline/outline.h"

namespace sluice::internal {

// Finds what reads and writes each variable, the gradients and the upkeep, the trainable variables
// and the losses. `typed` has each node that has a signature.
void FindRoles(const Graph& graph, absl::Span<const std::optional<TypedNode>> typed,
               Outline& outline);

// The placeholders, but for the name of the saver's file.
Ids InputsOf(const Outline& outline);

// The results that the model proper makes no more use of, the deepest first.
Ids EndsOf(const Outline& outline);

// The named outputs and the losses, or if no output is named, the ends too.
Ids LikelyOutputsOf(const Outline& outline);

// Whether it gives a variable a whole new value.
bool IsAssignment(const Outline::Node& node);

// For each tensor, whether it is a variable that the graph updates from gradients.
std::vector<bool> TrainedByGraph(const Outline& outline);

}  // namespace sluice::internal
