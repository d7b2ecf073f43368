#include "kernels/registration.h"

namespace sluice {
namespace internal {
namespace {

KernelRegistry& WithBuiltInKernels(KernelRegistry& kernels) {
  RegisterApplyKernels(kernels);
  RegisterAssignKernels(kernels);
  RegisterBiasKernels(kernels);
  RegisterCandidateKernels(kernels);
  RegisterConcatKernels(kernels);
  RegisterConvolutionKernels(kernels);
  RegisterDataflowKernels(kernels);
  RegisterDynamicKernels(kernels);
  RegisterElementwiseKernels(kernels);
  RegisterExampleKernels(kernels);
  RegisterFourierKernels(kernels);
  RegisterFusedElementwiseKernels(kernels);
  RegisterGatherKernels(kernels);
  RegisterIdentityKernels(kernels);
  RegisterMatMulKernels(kernels);
  RegisterMetadataKernels(kernels);
  RegisterRandomKernels(kernels);
  RegisterRearrangeKernels(kernels);
  RegisterReductionKernels(kernels);
  RegisterRegexKernels(kernels);
  RegisterSaverKernels(kernels);
  RegisterSegmentKernels(kernels);
  RegisterSelectKernels(kernels);
  RegisterSliceKernels(kernels);
  RegisterSoftmaxKernels(kernels);
  RegisterSourceKernels(kernels);
  RegisterSpectrogramKernels(kernels);
  RegisterStringConversionKernels(kernels);
  RegisterStringEditKernels(kernels);
  RegisterStringJoinKernels(kernels);
  RegisterStringSplitKernels(kernels);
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
