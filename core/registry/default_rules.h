// The shape and cost rules that follow from an op's traits, for an op that states none.
#pragma once

#include <absl/status/status.h>

#include "core/registry/op_def.h"
#include "sluice/op.h"

namespace sluice::internal {

// Gives each output the broadcast of the shapes of all inputs.
absl::Status BroadcastShape(ShapeContext& c);

// One operation for each element of the first input or the first output, whichever has more. A
// variable counts for nothing, since an op may touch little of it.
CostFunction PerElementCost(const OpDef& op);

}  // namespace sluice::internal
