// Each file of kernels has a function that adds them to a registry, as each file of ops has.
#pragma once

#include "sluice/kernel.h"

namespace sluice::internal {

void RegisterApplyKernels(KernelRegistry& kernels);
void RegisterAssignKernels(KernelRegistry& kernels);
void RegisterAttentionKernels(KernelRegistry& kernels);
void RegisterBatchNormKernels(KernelRegistry& kernels);
void RegisterBiasKernels(KernelRegistry& kernels);
void RegisterBlockMatMulKernels(KernelRegistry& kernels);
void RegisterCandidateKernels(KernelRegistry& kernels);
void RegisterClipKernels(KernelRegistry& kernels);
void RegisterConcatKernels(KernelRegistry& kernels);
void RegisterConvolutionKernels(KernelRegistry& kernels);
void RegisterCropKernels(KernelRegistry& kernels);
void RegisterDataflowKernels(KernelRegistry& kernels);
void RegisterDiagonalKernels(KernelRegistry& kernels);
void RegisterDynamicKernels(KernelRegistry& kernels);
void RegisterEinsumKernels(KernelRegistry& kernels);
void RegisterElementwiseKernels(KernelRegistry& kernels);
void RegisterExampleKernels(KernelRegistry& kernels);
void RegisterFourierKernels(KernelRegistry& kernels);
void RegisterFusedElementwiseKernels(KernelRegistry& kernels);
void RegisterGatherKernels(KernelRegistry& kernels);
void RegisterIdentityKernels(KernelRegistry& kernels);
void RegisterLocalResponseKernels(KernelRegistry& kernels);
void RegisterMatMulKernels(KernelRegistry& kernels);
void RegisterMetadataKernels(KernelRegistry& kernels);
void RegisterNdIndexKernels(KernelRegistry& kernels);
void RegisterOrderKernels(KernelRegistry& kernels);
void RegisterPoolingKernels(KernelRegistry& kernels);
void RegisterRandomKernels(KernelRegistry& kernels);
void RegisterRearrangeKernels(KernelRegistry& kernels);
void RegisterReductionKernels(KernelRegistry& kernels);
void RegisterRegexKernels(KernelRegistry& kernels);
void RegisterResizeKernels(KernelRegistry& kernels);
void RegisterReverseKernels(KernelRegistry& kernels);
void RegisterSaverKernels(KernelRegistry& kernels);
void RegisterScanKernels(KernelRegistry& kernels);
void RegisterSegmentKernels(KernelRegistry& kernels);
void RegisterSelectKernels(KernelRegistry& kernels);
void RegisterSeparableKernels(KernelRegistry& kernels);
void RegisterSliceKernels(KernelRegistry& kernels);
void RegisterSoftmaxKernels(KernelRegistry& kernels);
void RegisterSolveKernels(KernelRegistry& kernels);
void RegisterSourceKernels(KernelRegistry& kernels);
void RegisterSpaceKernels(KernelRegistry& kernels);
void RegisterSparseSegmentKernels(KernelRegistry& kernels);
void RegisterSparseTensorKernels(KernelRegistry& kernels);
void RegisterSpectrogramKernels(KernelRegistry& kernels);
void RegisterStringConversionKernels(KernelRegistry& kernels);
void RegisterStringEditKernels(KernelRegistry& kernels);
void RegisterStringJoinKernels(KernelRegistry& kernels);
void RegisterStringSplitKernels(KernelRegistry& kernels);
void RegisterSuppressionKernels(KernelRegistry& kernels);
void RegisterTableKernels(KernelRegistry& kernels);
void RegisterTensorArrayKernels(KernelRegistry& kernels);
void RegisterTensorListKernels(KernelRegistry& kernels);
void RegisterVariableKernels(KernelRegistry& kernels);
void RegisterWavKernels(KernelRegistry& kernels);

}  // namespace sluice::internal
