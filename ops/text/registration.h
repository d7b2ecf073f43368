// The functions that add the ops of this folder to a registry.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterAlignmentOps(OpRegistry& ops);
void RegisterPrintOps(OpRegistry& ops);
void RegisterRecordOps(OpRegistry& ops);
void RegisterRemappingOps(OpRegistry& ops);
void RegisterUnicodeOps(OpRegistry& ops);

}  // namespace sluice::internal
