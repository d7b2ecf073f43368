#include "ops/registration.h"

namespace sluice {
namespace internal {
namespace {

OpRegistry& WithBuiltInOps(OpRegistry& ops) {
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
  RegisterDataflowOps(ops);
  RegisterDiagonalOps(ops);
  RegisterDynamicOps(ops);
  RegisterEinsumOps(ops);
  RegisterExampleOps(ops);
  RegisterFourierOps(ops);
  RegisterFunctionalOps(ops);
  RegisterFusedElementwiseOps(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterLocalResponseOps(ops);
  RegisterMatMulOps(ops);
  RegisterMetadataOps(ops);
  RegisterNdIndexOps(ops);
  RegisterOrderOps(ops);
  RegisterPoolingOps(ops);
  RegisterRandomOps(ops);
  RegisterRearrangeOps(ops);
  RegisterReductionOps(ops);
  RegisterReshapeOps(ops);
  RegisterResizeOps(ops);
  RegisterReverseOps(ops);
  RegisterSaverOps(ops);
  RegisterScanOps(ops);
  RegisterSegmentOps(ops);
  RegisterSelectOps(ops);
  RegisterSliceOps(ops);
  RegisterSoftmaxOps(ops);
  RegisterSolveOps(ops);
  RegisterSourceOps(ops);
  RegisterSpaceOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterSparseTensorOps(ops);
  RegisterStringOps(ops);
  RegisterTableOps(ops);
  RegisterTensorArrayOps(ops);
  RegisterTensorListOps(ops);
  RegisterUnaryOps(ops);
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
