// Where gradients do not flow, and telling the user so.
#pragma once

#include "core/registry/op_def.h"
#include "sluice/graph_builder.h"

namespace sluice::internal {

// Whether its gradient is NoGradient. An op that has no gradient function is another matter.
bool StopsGradients(const OpDef& op);

// Whether each output has the gradient of the input at its place, and no other. The arguments of a
// function pass through one IdentityN, but have nothing else in common.
bool PassesEachInputOn(const Operation& operation);

// The first node between `x` and `y` that lets no gradient through. Not valid if there is none.
Operation FindBarrier(const Output& x, const Output& y);

}  // namespace sluice::internal
