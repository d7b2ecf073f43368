// Which variables an optimizer trains when it is given no list.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// One node for each trainable variable that `loss` is computed from.
std::vector<Output> TrainableVariablesBehind(const Output& loss);

// Warns on stderr of the trainable variables that nothing will ever change: they are not among
// `trained`, no StopGradient holds them still, and no other node updates them.
void WarnOfUntrainedVariables(const Output& loss, absl::Span<const Output> trained);

}  // namespace sluice::internal
