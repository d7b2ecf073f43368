// The functions that add the ops of this folder to a registry, one for each file.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterBatchNormOps(OpRegistry& ops);
void RegisterBiasOps(OpRegistry& ops);
void RegisterCompoundOps(OpRegistry& ops);
void RegisterConvolutionOps(OpRegistry& ops);
void RegisterFusedLayerOps(OpRegistry& ops);
void RegisterGatedOps(OpRegistry& ops);
void RegisterLocalResponseOps(OpRegistry& ops);
void RegisterNormOps(OpRegistry& ops);
void RegisterPlaneOps(OpRegistry& ops);
void RegisterPoolingOps(OpRegistry& ops);
void RegisterSoftmaxOps(OpRegistry& ops);

inline void RegisterNnOps(OpRegistry& ops) {
  RegisterBatchNormOps(ops);
  RegisterBiasOps(ops);
  RegisterCompoundOps(ops);
  RegisterConvolutionOps(ops);
  RegisterFusedLayerOps(ops);
  RegisterGatedOps(ops);
  RegisterLocalResponseOps(ops);
  RegisterNormOps(ops);
  RegisterPlaneOps(ops);
  RegisterPoolingOps(ops);
  RegisterSoftmaxOps(ops);
}

}  // namespace sluice::internal
