// The function that adds the ops of this folder to a registry.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBlockFormatOps(OpRegistry& ops);

}  // namespace sluice::internal
