#include "ops/registration.h"

#include "ops/ggml/registration.h"
#include "ops/sparse/registration.h"
#include "ops/text/registration.h"
#include "ops/image/registration.h"
#include "ops/linalg/registration.h"
#include "ops/math/registration.h"
#include "ops/nn/registration.h"
#include "ops/quantized/registration.h"
#include "ops/random/registration.h"
#include "ops/recurrent/registration.h"

namespace sluice {
namespace internal {
namespace {

OpRegistry& WithBuiltInOps(OpRegistry& ops) {
  RegisterAlignmentOps(ops);
  RegisterApplyOps(ops);
  RegisterAssignOps(ops);
  RegisterAudioOps(ops);
  RegisterBandedOps(ops);
  RegisterBatchNormOps(ops);
  RegisterBiasOps(ops);
  RegisterBinaryOps(ops);
  RegisterBlockCellOps(ops);
  RegisterBoxOps(ops);
  RegisterCandidateOps(ops);
  RegisterClipOps(ops);
  RegisterColorOps(ops);
  RegisterComplexOps(ops);
  RegisterCompoundOps(ops);
  RegisterConcatOps(ops);
  RegisterConvolutionOps(ops);
  RegisterCountOps(ops);
  RegisterCudnnOps(ops);
  RegisterDataflowOps(ops);
  RegisterDecompositionOps(ops);
  RegisterDiagonalOps(ops);
  RegisterDistributionOps(ops);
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
  RegisterImageFileOps(ops);
  RegisterLocalResponseOps(ops);
  RegisterMatMulOps(ops);
  RegisterMetadataOps(ops);
  RegisterMorphologyOps(ops);
  RegisterNdIndexOps(ops);
  RegisterNormOps(ops);
  RegisterOrderOps(ops);
  RegisterPlaneOps(ops);
  RegisterPoolingOps(ops);
  RegisterPrintOps(ops);
  RegisterQuantizeOps(ops);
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
  RegisterSpecialFunctionOps(ops);
  RegisterStateSpaceOps(ops);
  RegisterStringOps(ops);
  RegisterTableOps(ops);
  RegisterTensorArrayOps(ops);
  RegisterTensorListOps(ops);
  RegisterUnaryOps(ops);
  RegisterUnicodeOps(ops);
  RegisterVariableOps(ops);
  RegisterWarpOps(ops);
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
