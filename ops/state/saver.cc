// The ops of TensorFlow's savers. Those that touch a file run only on a path that a client of the C
// API feeds (core/state/fed_paths.h). Others save through session/saving/saver.h.
#include "ops/op_kit.h"
#include "ops/state/registration.h"

namespace sluice::internal {
namespace {

absl::Status ShardNameShape(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) SLUICE_RETURN_IF_ERROR(RequireScalar(c, i));
  return ScalarShape(c);
}

}  // namespace

void RegisterSaverOps(OpRegistry& ops) {
  const std::string writes = "Says what a checkpoint gets. Use --save to write one.";
  const std::string reads = "Says what a checkpoint gives. Use --restore to read one.";
  const std::string names = "tensor_names: string";
  const std::string slices = "shape_and_slices: string";
  const std::vector<std::string> one_type = {"dt: type", "preferred_shard: int = -1"};
  const auto add = [&](StateRole role, OpSpec spec) {
    spec.cost = MovingCost;
    ops.Add(std::move(spec), {.state = role});
  };
  using enum StateRole;
  add(kSaves, {"Save", writes, {"filename: string", names, "data: T"}, {}, {"T: list(type) >= 1"}});
  // clang-format off
  add(kSaves, {"SaveSlices", writes, {"filename: string", names, slices, "data: T"}, {},
               {"T: list(type) >= 1"}});
  add(kSaves, {"SaveV2", writes, {"prefix: string", names, slices, "tensors: dtypes"}, {},
               {"dtypes: list(type) >= 1"}});
  add(kRestores, {"Restore", reads, {"file_pattern: string", names}, {"tensor: dt"}, one_type});
  add(kRestores, {"RestoreSlice", reads, {"file_pattern: string", names, slices}, {"tensor: dt"},
                  one_type});
  add(kRestores, {"RestoreV2", reads, {"prefix: string", names, slices}, {"tensors: dtypes"},
                  {"dtypes: list(type) >= 1"}});
  ops.Add({"MergeV2Checkpoints", writes,
           {"checkpoint_prefixes: string", "destination_prefix: string"}, {},
           {"delete_old_dirs: bool = true", "allow_missing_files: bool = false"}});
  ops.Add({"ShardedFilename", "The name of one of a checkpoint's files.",
           {"basename: string", "shard: int32", "num_shards: int32"}, {"filename: string"}, {},
           ShardNameShape});
  ops.Add({"ShardedFilespec", "A pattern for the names of a checkpoint's files.",
           {"basename: string", "num_shards: int32"}, {"filename: string"}, {}, ShardNameShape});
  // clang-format on
}

}  // namespace sluice::internal
