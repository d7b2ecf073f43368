// Turning TensorFlow 1's loops, which are frames of Enter, Merge, Switch, NextIteration and Exit
// nodes, into While nodes, through which gradients pass. It undoes what core/flow/lower.h does.
#pragma once

#include <absl/types/span.h>

#include "sluice/graph_builder.h"

namespace sluice::internal {

// Adds a While for each outermost frame that a gradient of `ys` can reach, and makes the frame's
// Exits pass its results on. The other nodes of the frame stay, but nothing needs them. None of
// `xs` may be one.
void RaiseLoopsBehind(absl::Span<const Output> ys, absl::Span<const Output> xs = {});

// The node that declares the reference variable which `x` passes on. Not valid if there is none.
Operation ReferenceVariableBehind(Output x);

}  // namespace sluice::internal
