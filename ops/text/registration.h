// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterAlignmentOps(OpRegistry& ops);
void RegisterExampleOps(OpRegistry& ops);
void RegisterPrintOps(OpRegistry& ops);
void RegisterRecordOps(OpRegistry& ops);
void RegisterRemappingOps(OpRegistry& ops);
void RegisterStringOps(OpRegistry& ops);
void RegisterTableOps(OpRegistry& ops);
void RegisterUnicodeOps(OpRegistry& ops);

inline void RegisterTextOps(OpRegistry& ops) {
  RegisterAlignmentOps(ops);
  RegisterExampleOps(ops);
  RegisterPrintOps(ops);
  RegisterRecordOps(ops);
  RegisterRemappingOps(ops);
  RegisterStringOps(ops);
  RegisterTableOps(ops);
  RegisterUnicodeOps(ops);
}

}  // namespace sluice::internal
