// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterConcatOps(OpRegistry& ops);
void RegisterDynamicOps(OpRegistry& ops);
void RegisterGatherOps(OpRegistry& ops);
void RegisterIdentityOps(OpRegistry& ops);
void RegisterMetadataOps(OpRegistry& ops);
void RegisterNdIndexOps(OpRegistry& ops);
void RegisterRangeOps(OpRegistry& ops);
void RegisterRearrangeOps(OpRegistry& ops);
void RegisterReshapeOps(OpRegistry& ops);
void RegisterReverseOps(OpRegistry& ops);
void RegisterSliceOps(OpRegistry& ops);
void RegisterSourceOps(OpRegistry& ops);

inline void RegisterArrayOps(OpRegistry& ops) {
  RegisterConcatOps(ops);
  RegisterDynamicOps(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterMetadataOps(ops);
  RegisterNdIndexOps(ops);
  RegisterRangeOps(ops);
  RegisterRearrangeOps(ops);
  RegisterReshapeOps(ops);
  RegisterReverseOps(ops);
  RegisterSliceOps(ops);
  RegisterSourceOps(ops);
}

}  // namespace sluice::internal
