#include "kernels/registration.h"

namespace sluice {
namespace internal {
namespace {

KernelRegistry& WithBuiltInKernels(KernelRegistry& kernels) {
  RegisterApplyKernels(kernels);
  RegisterAssignKernels(kernels);
  RegisterBatchNormKernels(kernels);
  RegisterBiasKernels(kernels);
  RegisterCandidateKernels(kernels);
  RegisterConcatKernels(kernels);
  RegisterConvolutionKernels(kernels);
  RegisterCropKernels(kernels);
  RegisterDataflowKernels(kernels);
  RegisterDynamicKernels(kernels);
  RegisterElementwiseKernels(kernels);
  RegisterExampleKernels(kernels);
  RegisterFourierKernels(kernels);
  RegisterFusedElementwiseKernels(kernels);
  RegisterGatherKernels(kernels);
  RegisterIdentityKernels(kernels);
  RegisterLocalResponseKernels(kernels);
  RegisterMatMulKernels(kernels);
  RegisterMetadataKernels(kernels);
  RegisterPoolingKernels(kernels);
  RegisterRandomKernels(kernels);
  RegisterRearrangeKernels(kernels);
  RegisterReductionKernels(kernels);
  RegisterRegexKernels(kernels);
  RegisterResizeKernels(kernels);
  RegisterSaverKernels(kernels);
  RegisterSegmentKernels(kernels);
  RegisterSelectKernels(kernels);
  RegisterSliceKernels(kernels);
  RegisterSoftmaxKernels(kernels);
  RegisterSourceKernels(kernels);
  RegisterSpaceKernels(kernels);
  RegisterSpectrogramKernels(kernels);
  RegisterStringConversionKernels(kernels);
  RegisterStringEditKernels(kernels);
  RegisterStringJoinKernels(kernels);
  RegisterStringSplitKernels(kernels);
  RegisterSuppressionKernels(kernels);
  RegisterTableKernels(kernels);
  RegisterTensorArrayKernels(kernels);
  RegisterTensorListKernels(kernels);
  RegisterVariableKernels(kernels);
  RegisterWavKernels(kernels);
  return kernels;
}

}  // namespace
}  // namespace internal

KernelRegistry& GlobalKernels() {
  // Never destroyed, since other threads and static objects may use it until the process ends.
  static KernelRegistry& kernels = internal::WithBuiltInKernels(*new KernelRegistry);
  return kernels;
}

}  // namespace sluice
