// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBinaryOps(OpRegistry& ops);
void RegisterClipOps(OpRegistry& ops);
void RegisterComplexOps(OpRegistry& ops);
void RegisterFusedElementwiseOps(OpRegistry& ops);
void RegisterMatMulOps(OpRegistry& ops);
void RegisterOrderOps(OpRegistry& ops);
void RegisterReductionOps(OpRegistry& ops);
void RegisterScanOps(OpRegistry& ops);
void RegisterSegmentOps(OpRegistry& ops);
void RegisterSelectOps(OpRegistry& ops);
void RegisterSpecialFunctionOps(OpRegistry& ops);
void RegisterUnaryOps(OpRegistry& ops);

inline void RegisterMathOps(OpRegistry& ops) {
  RegisterBinaryOps(ops);
  RegisterClipOps(ops);
  RegisterComplexOps(ops);
  RegisterFusedElementwiseOps(ops);
  RegisterMatMulOps(ops);
  RegisterOrderOps(ops);
  RegisterReductionOps(ops);
  RegisterScanOps(ops);
  RegisterSegmentOps(ops);
  RegisterSelectOps(ops);
  RegisterSpecialFunctionOps(ops);
  RegisterUnaryOps(ops);
}

}  // namespace sluice::internal
