// The functions that add the ops of this folder to a registry.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterCountOps(OpRegistry& ops);
void RegisterFeatureCrossOps(OpRegistry& ops);
void RegisterRaggedOps(OpRegistry& ops);
void RegisterRaggedVariantOps(OpRegistry& ops);
void RegisterSetOps(OpRegistry& ops);
void RegisterSparseArithmeticOps(OpRegistry& ops);
void RegisterSparsePackingOps(OpRegistry& ops);
void RegisterSparseSliceOps(OpRegistry& ops);

}  // namespace sluice::internal
