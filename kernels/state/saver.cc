// Kernels for the ops of TensorFlow's savers.
#include "kernels/kernel_kit.h"
#include "kernels/state/registration.h"

namespace sluice::internal {
namespace {

absl::Status RefuseFiles(KernelContext& /*c*/) {
  return absl::PermissionDeniedError(
      "a graph does not touch checkpoints itself. Use --save and --restore, or Session::Save and "
      "Session::Restore.");
}

absl::Status NameShard(KernelContext& c) {
  const std::string shard =
      c.num_inputs() == 3 ? absl::StrFormat("%05d", ToInteger(c.input(1))) : "?????";
  return SetOutput(c, 0,
                   Tensor::Scalar(absl::StrFormat("%s-%s-of-%05d", c.input(0).scalar<std::string>(),
                                                  shard, ToInteger(c.input(c.num_inputs() - 1)))));
}

}  // namespace

void RegisterSaverKernels(KernelRegistry& kernels) {
  for (const char* op : {"Save", "SaveSlices", "SaveV2", "MergeV2Checkpoints", "Restore",
                         "RestoreSlice", "RestoreV2"}) {
    kernels.Add(op, RefuseFiles);
  }
  kernels.Add("ShardedFilename", NameShard);
  kernels.Add("ShardedFilespec", NameShard);
}

}  // namespace sluice::internal
