#include "ops/registration.h"

#include "ops/ggml/registration.h"
#include "ops/sparse/registration.h"
#include "ops/text/registration.h"

namespace sluice {
namespace internal {
namespace {

OpRegistry& WithBuiltInOps(OpRegistry& ops) {
  RegisterAlignmentOps(ops);
  RegisterApplyOps(ops);
  RegisterAssignOps(ops);
  RegisterAudioOps(ops);
  RegisterBatchNormOps(ops);
  RegisterBiasOps(ops);
  RegisterBinaryOps(ops);
  RegisterBoxOps(ops);
  RegisterCandidateOps(ops);
  RegisterClipOps(ops);
  RegisterComplexOps(ops);
  RegisterConcatOps(ops);
  RegisterConvolutionOps(ops);
  RegisterCountOps(ops);
  RegisterDataflowOps(ops);
  RegisterDiagonalOps(ops);
  RegisterDynamicOps(ops);
  RegisterEinsumOps(ops);
  RegisterExampleOps(ops);
  RegisterFeatureCrossOps(ops);
  RegisterFourierOps(ops);
  RegisterFunctionalOps(ops);
  RegisterFusedElementwiseOps(ops);
  RegisterFusedLayerOps(ops);
  RegisterGatedOps(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterLocalResponseOps(ops);
  RegisterMatMulOps(ops);
  RegisterMetadataOps(ops);
  RegisterNdIndexOps(ops);
  RegisterNormOps(ops);
  RegisterOrderOps(ops);
  RegisterPlaneOps(ops);
  RegisterPoolingOps(ops);
  RegisterPrintOps(ops);
  RegisterRaggedOps(ops);
  RegisterRaggedVariantOps(ops);
  RegisterRandomOps(ops);
  RegisterRangeOps(ops);
  RegisterRearrangeOps(ops);
  RegisterRecordOps(ops);
  RegisterReductionOps(ops);
  RegisterRemappingOps(ops);
  RegisterReshapeOps(ops);
  RegisterResizeOps(ops);
  RegisterReverseOps(ops);
  RegisterRowOps(ops);
  RegisterSaverOps(ops);
  RegisterScanOps(ops);
  RegisterSegmentOps(ops);
  RegisterSelectOps(ops);
  RegisterSetOps(ops);
  RegisterSliceOps(ops);
  RegisterSoftmaxOps(ops);
  RegisterSolveOps(ops);
  RegisterSourceOps(ops);
  RegisterSpaceOps(ops);
  RegisterSparseArithmeticOps(ops);
  RegisterSparsePackingOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterSparseSliceOps(ops);
  RegisterSparseTensorOps(ops);
  RegisterStateSpaceOps(ops);
  RegisterStringOps(ops);
  RegisterTableOps(ops);
  RegisterTensorArrayOps(ops);
  RegisterTensorListOps(ops);
  RegisterUnaryOps(ops);
  RegisterUnicodeOps(ops);
  RegisterVariableOps(ops);
  return ops;
}

}  // namespace
}  // namespace internal

OpRegistry& GlobalOps() {
  // Never destroyed, since other threads and static objects may use it until the process ends.
  static OpRegistry& ops = internal::WithBuiltInOps(*new OpRegistry);
  return ops;
}

}  // namespace sluice
