#include "kernels/registration.h"

#include "core/registry/built_in_kernels.h"
#include "kernels/alignment/registration.h"
#include "kernels/ggml/registration.h"
#include "kernels/ragged/registration.h"
#include "kernels/sparse/registration.h"
#include "kernels/text/registration.h"
#include "kernels/image/registration.h"
#include "kernels/linalg/registration.h"
#include "kernels/quantized/registration.h"
#include "kernels/random/registration.h"
#include "kernels/recurrent/registration.h"
#include "kernels/special/registration.h"

namespace sluice {
namespace internal {
namespace {

KernelRegistry& WithBuiltInKernels(KernelRegistry& kernels) {
  RegisterApplyKernels(kernels);
  RegisterAssignKernels(kernels);
  RegisterAttentionKernels(kernels);
  RegisterBandedKernels(kernels);
  RegisterBatchNormKernels(kernels);
  RegisterBiasKernels(kernels);
  RegisterBlockGruKernels(kernels);
  RegisterBlockLstmKernels(kernels);
  RegisterBlockMatMulKernels(kernels);
  RegisterCandidateKernels(kernels);
  RegisterClipKernels(kernels);
  RegisterColorKernels(kernels);
  RegisterConcatKernels(kernels);
  RegisterConvolutionKernels(kernels);
  RegisterCountKernels(kernels);
  RegisterCropKernels(kernels);
  RegisterCrossProductKernels(kernels);
  RegisterCsvKernels(kernels);
  RegisterCtcDecoderKernels(kernels);
  RegisterCtcLossKernels(kernels);
  RegisterCudnnKernels(kernels);
  RegisterDataflowKernels(kernels);
  RegisterDecompositionKernels(kernels);
  RegisterDiagonalKernels(kernels);
  RegisterDilationKernels(kernels);
  RegisterDistributionKernels(kernels);
  RegisterDrawKernels(kernels);
  RegisterDynamicKernels(kernels);
  RegisterEditDistanceKernels(kernels);
  RegisterEinsumKernels(kernels);
  RegisterElementwiseKernels(kernels);
  RegisterExampleKernels(kernels);
  RegisterFeatureCrossKernels(kernels);
  RegisterFourierKernels(kernels);
  RegisterFractionalPoolKernels(kernels);
  RegisterFusedElementwiseKernels(kernels);
  RegisterGatedKernels(kernels);
  RegisterGatherKernels(kernels);
  RegisterGlimpseKernels(kernels);
  RegisterHashKernels(kernels);
  RegisterIdentityKernels(kernels);
  RegisterImageFileKernels(kernels);
  RegisterIndexShuffleKernels(kernels);
  RegisterLocalResponseKernels(kernels);
  RegisterMatMulKernels(kernels);
  RegisterMetadataKernels(kernels);
  RegisterNdIndexKernels(kernels);
  RegisterNormKernels(kernels);
  RegisterOrderKernels(kernels);
  RegisterPayloadKernels(kernels);
  RegisterPlaneKernels(kernels);
  RegisterPoolingKernels(kernels);
  RegisterPrintKernels(kernels);
  RegisterQuantizeKernels(kernels);
  RegisterRaggedKernels(kernels);
  RegisterRaggedVariantKernels(kernels);
  RegisterRandomCropKernels(kernels);
  RegisterRandomKernels(kernels);
  RegisterRangeKernels(kernels);
  RegisterRearrangeKernels(kernels);
  RegisterReductionKernels(kernels);
  RegisterRegexKernels(kernels);
  RegisterRemappingKernels(kernels);
  RegisterResizeKernels(kernels);
  RegisterReverseKernels(kernels);
  RegisterRoundTripKernels(kernels);
  RegisterRowKernels(kernels);
  RegisterSaverKernels(kernels);
  RegisterScanKernels(kernels);
  RegisterSchurKernels(kernels);
  RegisterSegmentKernels(kernels);
  RegisterSelectKernels(kernels);
  RegisterSeparableKernels(kernels);
  RegisterSetKernels(kernels);
  RegisterSliceKernels(kernels);
  RegisterSoftmaxKernels(kernels);
  RegisterSolveKernels(kernels);
  RegisterSourceKernels(kernels);
  RegisterSpaceKernels(kernels);
  RegisterSparseArithmeticKernels(kernels);
  RegisterSparsePackingKernels(kernels);
  RegisterSparseSegmentKernels(kernels);
  RegisterSparseSliceKernels(kernels);
  RegisterSparseTensorKernels(kernels);
  RegisterSpecialFunctionKernels(kernels);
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
  RegisterTruncatedNormalKernels(kernels);
  RegisterUnicodeKernels(kernels);
  RegisterVariableKernels(kernels);
  RegisterWarpKernels(kernels);
  RegisterWavKernels(kernels);
  kernels.Add("AccumulateNV2", {}, KernelFactory(*kernels.Find("AddN", {})));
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
