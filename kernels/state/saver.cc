// Kernels for the ops of TensorFlow's savers.
#include <filesystem>

#include <re2/re2.h>

#include "core/state/fed_paths.h"
#include "core/words.h"
#include "kernels/kernel_kit.h"
#include "kernels/state/registration.h"
#include "storage/checkpoint/checkpoint.h"
#include "storage/checkpoint/folder.h"

namespace sluice::internal {
namespace {

// Whether `path` is `fed`, or what a saver makes of that for one of its shards.
bool IsDerivedFrom(const std::string& fed, const std::string& path) {
  static const LazyRE2 shard_suffix = {R"(((_temp(_[0-9a-f]+)?[/-]part)?-[\d?]{5}-of-\d{5})?)"};
  return !fed.empty() && path.starts_with(fed) &&
         RE2::FullMatch(path.substr(fed.size()), *shard_suffix);
}

// Runs `touch_files` once the paths in the first inputs have been found to be the caller's.
class CheckpointKernel final : public Kernel {
 public:
  using Function = absl::Status (*)(KernelContext&);

  static KernelFactory Of(Function touch_files, int num_paths = 1) {
    return [=](const KernelSetup& setup) -> absl::StatusOr<std::unique_ptr<Kernel>> {
      return std::make_unique<CheckpointKernel>(FedPaths::Of(setup.variables), touch_files,
                                                num_paths);
    };
  }

  CheckpointKernel(std::shared_ptr<const FedPaths> fed, Function touch_files, int num_paths)
      : fed_(std::move(fed)), touch_files_(touch_files), num_paths_(num_paths) {}

  absl::Status Compute(KernelContext& c) const override {
    for (int i = 0; i < num_paths_; ++i) {
      for (const std::string& path : c.input(i).values<std::string>()) {
        if (fed_->Has([&](const std::string& fed) { return IsDerivedFrom(fed, path); })) continue;
        return absl::PermissionDeniedError(
            "a graph does not touch checkpoints itself. Use --save and --restore, or "
            "Session::Save and Session::Restore. Through the C API, feed the path.");
      }
    }
    if (const int64_t count = c.input(num_paths_ - 1).size(); count != 1) {
      return InvalidArgument("it takes one path, but was given %d", count);
    }
    return touch_files_(c);
  }

 private:
  std::shared_ptr<const FedPaths> fed_;
  Function touch_files_;
  int num_paths_;
};

// The names in input 1, with the slices in input 2 if there is one.
absl::StatusOr<std::vector<TensorToStore>> ReadLabels(const KernelContext& c, size_t count) {
  const auto names = c.input(1).values<std::string>();
  const auto slices =
      c.num_inputs() > 2 ? c.input(2).values<std::string>() : absl::Span<const std::string>();
  if (names.size() != count || (c.num_inputs() > 2 && slices.size() != count)) {
    return InvalidArgument("it must have a name and a slice for each of %s",
                           CountOf(static_cast<int64_t>(count), "tensor"));
  }
  std::vector<TensorToStore> tensors(count);
  for (size_t i = 0; i < count; ++i) {
    tensors[i].name = names[i];
    SLUICE_ASSIGN_OR_RETURN(tensors[i].region, Region::Parse(slices.empty() ? "" : slices[i]));
  }
  return tensors;
}

// As in TensorFlow, the folder is made if need be, and its state file is the caller's concern.
absl::Status WriteUnder(const std::filesystem::path& prefix,
                        absl::Span<const TensorToStore> tensors) {
  std::error_code reported_by_the_write;
  std::filesystem::create_directory(prefix.parent_path(), reported_by_the_write);
  return WriteCheckpoint(prefix, tensors, Writers::Alone(), /*becomes_latest=*/false);
}

absl::Status SaveTensors(KernelContext& c) {
  constexpr int kFirstValue = 3;
  SLUICE_ASSIGN_OR_RETURN(auto tensors, ReadLabels(c, c.num_inputs() - kFirstValue));
  for (int i = 0; i < std::ssize(tensors); ++i) tensors[i].value = c.input(kFirstValue + i);
  return WriteUnder(c.input(0).scalar<std::string>(), tensors);
}

absl::Status RefuseVersion1(KernelContext& /*c*/) {
  return Unimplemented("checkpoints of version 1 are read, but not written. Save with SaveV2.");
}

absl::Status RestoreTensors(KernelContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const auto wanted, ReadLabels(c, c.num_outputs()));
  SLUICE_ASSIGN_OR_RETURN(const Checkpoint checkpoint,
                          Checkpoint::Open(c.input(0).scalar<std::string>()));
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(Tensor value, checkpoint.Read(wanted[i].name, wanted[i].region));
    if (value.dtype() != OutputType(c, i)) {
      return InvalidArgument("checkpoint %s: tensor %s is %s, but is wanted as %s",
                             checkpoint.prefix().string(), Quoted(wanted[i].name), value.dtype(),
                             OutputType(c, i));
    }
    c.SetOutput(i, std::move(value));
  }
  return absl::OkStatus();
}

absl::Status AppendPieces(const Checkpoint& checkpoint, std::vector<TensorToStore>& tensors) {
  for (const auto& [name, stored] : checkpoint.tensors()) {
    for (const StoredTensor::Piece& piece : stored.pieces) {
      SLUICE_ASSIGN_OR_RETURN(Tensor value, piece.read());
      tensors.push_back({name, std::move(value), piece.region});
    }
  }
  return absl::OkStatus();
}

void RemoveCheckpoint(const std::filesystem::path& prefix, bool with_empty_folder) {
  const std::string pattern =
      RE2::QuoteMeta(prefix.filename().string()) + R"(\.(index|data-\d{5}-of-\d{5}))";
  std::error_code harmless;
  for (const std::filesystem::path& file : FilesMatching(prefix.parent_path(), pattern)) {
    std::filesystem::remove(file, harmless);
  }
  if (with_empty_folder) std::filesystem::remove(prefix.parent_path(), harmless);
}

// The parts are written again as one, so that the old checkpoint is replaced in one step.
absl::Status MergeCheckpoints(KernelContext& c) {
  const auto parts = c.input(0).values<std::string>();
  const auto destination = c.input(1).scalar<std::string>();
  std::vector<TensorToStore> tensors;
  for (const std::string& part : parts) {
    const absl::StatusOr<Checkpoint> checkpoint = Checkpoint::Open(part);
    if (absl::IsNotFound(checkpoint.status()) && AttrOf<bool>(c, "allow_missing_files")) continue;
    SLUICE_RETURN_IF_ERROR(checkpoint);
    SLUICE_RETURN_IF_ERROR(AppendPieces(*checkpoint, tensors));
  }
  if (tensors.empty()) return InvalidArgument("there is no checkpoint to merge");
  SLUICE_RETURN_IF_ERROR(WriteUnder(destination, tensors));
  for (const std::string& part : parts) {
    std::error_code absent;
    if (std::filesystem::equivalent(part + ".index", destination + ".index", absent)) continue;
    RemoveCheckpoint(part, AttrOf<bool>(c, "delete_old_dirs"));
  }
  return absl::OkStatus();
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
  for (const char* op : {"Save", "SaveSlices"}) {
    kernels.Add(op, {}, CheckpointKernel::Of(RefuseVersion1));
  }
  for (const char* op : {"Restore", "RestoreSlice", "RestoreV2"}) {
    kernels.Add(op, {}, CheckpointKernel::Of(RestoreTensors));
  }
  kernels.Add("SaveV2", {}, CheckpointKernel::Of(SaveTensors));
  kernels.Add("MergeV2Checkpoints", {}, CheckpointKernel::Of(MergeCheckpoints, /*num_paths=*/2));
  kernels.Add("ShardedFilename", NameShard);
  kernels.Add("ShardedFilespec", NameShard);
}

}  // namespace sluice::internal
