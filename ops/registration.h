// Each file of ops has a function that adds them to a registry. Static registrars would not do:
// linkers drop them from a library without a word.
#pragma once

#include "sluice/op.h"

namespace sluice::internal {

void RegisterApplyOps(OpRegistry& ops);
void RegisterAssignOps(OpRegistry& ops);
void RegisterAudioOps(OpRegistry& ops);
void RegisterBatchNormOps(OpRegistry& ops);
void RegisterBiasOps(OpRegistry& ops);
void RegisterBinaryOps(OpRegistry& ops);
void RegisterBoxOps(OpRegistry& ops);
void RegisterCandidateOps(OpRegistry& ops);
void RegisterClipOps(OpRegistry& ops);
void RegisterComplexOps(OpRegistry& ops);
void RegisterConcatOps(OpRegistry& ops);
void RegisterConvolutionOps(OpRegistry& ops);
void RegisterDataflowOps(OpRegistry& ops);
void RegisterDiagonalOps(OpRegistry& ops);
void RegisterDynamicOps(OpRegistry& ops);
void RegisterEinsumOps(OpRegistry& ops);
void RegisterExampleOps(OpRegistry& ops);
void RegisterFourierOps(OpRegistry& ops);
void RegisterFunctionalOps(OpRegistry& ops);
void RegisterFusedElementwiseOps(OpRegistry& ops);
void RegisterFusedLayerOps(OpRegistry& ops);
void RegisterGatherOps(OpRegistry& ops);
void RegisterIdentityOps(OpRegistry& ops);
void RegisterLocalResponseOps(OpRegistry& ops);
void RegisterMatMulOps(OpRegistry& ops);
void RegisterMetadataOps(OpRegistry& ops);
void RegisterNdIndexOps(OpRegistry& ops);
void RegisterOrderOps(OpRegistry& ops);
void RegisterPoolingOps(OpRegistry& ops);
void RegisterRandomOps(OpRegistry& ops);
void RegisterRearrangeOps(OpRegistry& ops);
void RegisterReductionOps(OpRegistry& ops);
void RegisterReshapeOps(OpRegistry& ops);
void RegisterResizeOps(OpRegistry& ops);
void RegisterReverseOps(OpRegistry& ops);
void RegisterSaverOps(OpRegistry& ops);
void RegisterScanOps(OpRegistry& ops);
void RegisterSegmentOps(OpRegistry& ops);
void RegisterSelectOps(OpRegistry& ops);
void RegisterSliceOps(OpRegistry& ops);
void RegisterSoftmaxOps(OpRegistry& ops);
void RegisterSolveOps(OpRegistry& ops);
void RegisterSourceOps(OpRegistry& ops);
void RegisterSpaceOps(OpRegistry& ops);
void RegisterSparseSegmentOps(OpRegistry& ops);
void RegisterSparseTensorOps(OpRegistry& ops);
void RegisterStringOps(OpRegistry& ops);
void RegisterTableOps(OpRegistry& ops);
void RegisterTensorArrayOps(OpRegistry& ops);
void RegisterTensorListOps(OpRegistry& ops);
void RegisterUnaryOps(OpRegistry& ops);
void RegisterVariableOps(OpRegistry& ops);

}  // namespace sluice::internal
