#pragma once

#include "sluice/graph_builder.h"

namespace sluice::internal {

// Adds a VariableV2 or a VarHandleOp, and its initialiser.
Output DeclareVariable(const GraphBuilder& graph, absl::string_view op, const Output& initial_value,
                       Attrs annotations = {});

}  // namespace sluice::internal
