#include "ops/registration.h"

namespace sluice {
namespace internal {
namespace {

OpRegistry& WithBuiltInOps(OpRegistry& ops) {
  RegisterApplyOps(ops);
  RegisterAssignOps(ops);
  RegisterAudioOps(ops);
  RegisterBiasOps(ops);
  RegisterBinaryOps(ops);
  RegisterCandidateOps(ops);
  RegisterConcatOps(ops);
  RegisterConvolutionOps(ops);
  RegisterDataflowOps(ops);
  RegisterDynamicOps(ops);
  RegisterExampleOps(ops);
  RegisterFourierOps(ops);
  RegisterFunctionalOps(ops);
  RegisterFusedElementwiseOps(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterMatMulOps(ops);
  RegisterMetadataOps(ops);
  RegisterRandomOps(ops);
  RegisterRearrangeOps(ops);
  RegisterReductionOps(ops);
  RegisterReshapeOps(ops);
  RegisterSaverOps(ops);
  RegisterSegmentOps(ops);
  RegisterSelectOps(ops);
  RegisterSliceOps(ops);
  RegisterSoftmaxOps(ops);
  RegisterSourceOps(ops);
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
