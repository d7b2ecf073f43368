// Ops that stand for a chain of plainer ones, most of which TensorFlow's own optimizers write.
// Spelled out, they have gradients, and Sluice's passes fuse them again in its own way.
#pragma once

#include <absl/strings/string_view.h>

#include "core/flow/expansions.h"

namespace sluice::internal {

// Null for any other op.
const Expansion* FindCompound(absl::string_view op);

}  // namespace sluice::internal
