// Where gradients do not flow, and telling the user so.
#pragma once

#include <string>

#include <absl/strings/string_view.h>
#include <absl/types/span.h>

#include "core/registry/op_def.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

// Whether its gradient is NoGradient. An op that has no gradient function is another matter.
bool StopsGradients(const OpDef& op);

// These go by the name, so that they also hold for the ops of TensorFlow that Sluice lacks.
bool ReadsOnlyShape(absl::string_view op);
bool UpdatesVariables(absl::string_view op);

// For an `x` that gets no gradient from `y`, the words that follow its name: "has no path to ...".
std::string WhyNoGradient(const Output& x, const Output& y);

// Warns on stderr of the floating-point variables that nothing will ever change: they are not
// among `trained`, no StopGradient holds them still, and no other node updates them.
void WarnOfUntrainedVariables(const Output& loss, absl::Span<const Output> trained);

}  // namespace sluice::internal
