#include "kernels/registration.h"

#include "core/registry/built_in_kernels.h"
#include "kernels/ggml/registration.h"

namespace sluice {
namespace internal {
namespace {

KernelRegistry& WithBuiltInKernels(KernelRegistry& kernels) {
  RegisterApplyKernels(kernels);
  RegisterAssignKernels(kernels);
  RegisterAttentionKernels(kernels);
  RegisterBatchNormKernels(kernels);
  RegisterBiasKernels(kernels);
  RegisterBlockMatMulKernels(kernels);
  RegisterCandidateKernels(kernels);
  RegisterClipKernels(kernels);
  RegisterConcatKernels(kernels);
  RegisterConvolutionKernels(kernels);
  RegisterCropKernels(kernels);
  RegisterDataflowKernels(kernels);
  RegisterDiagonalKernels(kernels);
  RegisterDynamicKernels(kernels);
  RegisterEinsumKernels(kernels);
  RegisterElementwiseKernels(kernels);
  RegisterExampleKernels(kernels);
  RegisterFourierKernels(kernels);
  RegisterFusedElementwiseKernels(kernels);
  RegisterGatedKernels(kernels);
  RegisterGatherKernels(kernels);
  RegisterIdentityKernels(kernels);
  RegisterLocalResponseKernels(kernels);
  RegisterMatMulKernels(kernels);
  RegisterMetadataKernels(kernels);
  RegisterNdIndexKernels(kernels);
  RegisterNormKernels(kernels);
  RegisterOrderKernels(kernels);
  RegisterPlaneKernels(kernels);
  RegisterPoolingKernels(kernels);
  RegisterRandomKernels(kernels);
  RegisterRangeKernels(kernels);
  RegisterRearrangeKernels(kernels);
  RegisterReductionKernels(kernels);
  RegisterRegexKernels(kernels);
  RegisterResizeKernels(kernels);
  RegisterReverseKernels(kernels);
  RegisterRowKernels(kernels);
  RegisterSaverKernels(kernels);
  RegisterScanKernels(kernels);
  RegisterSegmentKernels(kernels);
  RegisterSelectKernels(kernels);
  RegisterSeparableKernels(kernels);
  RegisterSliceKernels(kernels);
  RegisterSoftmaxKernels(kernels);
  RegisterSolveKernels(kernels);
  RegisterSourceKernels(kernels);
  RegisterSpaceKernels(kernels);
  RegisterSparseSegmentKernels(kernels);
  RegisterSparseTensorKernels(kernels);
  RegisterSpectrogramKernels(kernels);
  RegisterStateSpaceKernels(kernels);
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
  KernelRegistryAccess::MarkAsBuiltIn(kernels);
  return kernels;
}

}  // namespace
}  // namespace internal

KernelRegistry& GlobalKernels() {
  // Never destroyed, since other threads and static objects may use it until the process ends.
  static KernelRegistry& kernels = internal::WithBuiltInKernels(*new KernelRegistry);
  return kernels;
}

void AddDeviceIndependentKernels(KernelRegistry& kernels) {
  KernelRegistry own;  // A program's kernel for one of these ops may well touch elements.
  internal::WithBuiltInKernels(own);
  for (const char* op : {"Assign",
                         "AssignVariableOp",
                         "Const",
                         "Enter",
                         "Exit",
                         "ExpandDims",
                         "Identity",
                         "IdentityN",
                         "IsVariableInitialized",
                         "Merge",
                         "NextIteration",
                         "NoOp",
                         "PreventGradient",
                         "Rank",
                         "ReadVariableOp",
                         "RefEnter",
                         "RefExit",
                         "RefIdentity",
                         "RefMerge",
                         "RefNextIteration",
                         "RefSwitch",
                         "Reshape",
                         "Shape",
                         "ShapeN",
                         "Size",
                         "Squeeze",
                         "StopGradient",
                         "Switch",
                         "VarHandleOp",
                         "VarIsInitializedOp",
                         "Variable",
                         "VariableShape",
                         "VariableV2"}) {
    kernels.Add(op, {}, *own.Find(op, {}));
  }
}

}  // namespace sluice
