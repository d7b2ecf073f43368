// The functions that add the ops of this folder to a registry, one for each file.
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
void RegisterSparseSegmentOps(OpRegistry& ops);
void RegisterSparseSliceOps(OpRegistry& ops);
void RegisterSparseTensorOps(OpRegistry& ops);

inline void RegisterSparseOps(OpRegistry& ops) {
  RegisterCountOps(ops);
  RegisterFeatureCrossOps(ops);
  RegisterRaggedOps(ops);
  RegisterRaggedVariantOps(ops);
  RegisterSetOps(ops);
  RegisterSparseArithmeticOps(ops);
  RegisterSparsePackingOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterSparseSliceOps(ops);
  RegisterSparseTensorOps(ops);
}

}  // namespace sluice::internal
