// TensorFlow's checkpoints: tensors by name. Both versions are read, and version 2 is written.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/state/readable_files.h"
#include "sluice/tensor.h"
#include "storage/checkpoint/region.h"

namespace sluice::internal {

// A tensor as a checkpoint has it: in one piece, or in one for each shard of a variable.
struct StoredTensor {
  struct Piece {
    Region region;
    std::function<absl::StatusOr<Tensor>()> read;
  };

  // With no pieces yet.
  static absl::StatusOr<StoredTensor> Declare(proto::DataType dtype,
                                              const proto::TensorShapeProto& shape);

  DType dtype = DType::kInvalid;
  Shape shape;
  std::vector<Piece> pieces;
};
using StoredTensors = std::map<std::string, StoredTensor>;

// Errors name the checkpoint. One that is open keeps its values when a save replaces its files.
class Checkpoint {
 public:
  // Takes what a user has named: a prefix, any of the checkpoint's files, or a folder. Whatever
  // leads out of the checkpoint's folder must be `readable`.
  static absl::StatusOr<Checkpoint> Open(const std::filesystem::path& path,
                                         const ReadableFiles& readable = ReadableFiles());
  // Takes a prefix that a model has named. Each of its files must be `readable`. Large tensors are
  // mapped, since a model's own variables are mostly only read.
  static absl::StatusOr<Checkpoint> OpenWithin(const std::filesystem::path& prefix,
                                               const ReadableFiles& readable);

  const std::filesystem::path& prefix() const { return prefix_; }
  const StoredTensors& tensors() const { return tensors_; }

  // Verifies the checksums of what it reads.
  absl::StatusOr<Tensor> Read(const std::string& name,
                              const std::optional<Region>& region = {}) const;

 private:
  friend class ParameterFiles;

  Checkpoint(std::filesystem::path prefix, StoredTensors tensors)
      : prefix_(std::move(prefix)), tensors_(std::move(tensors)) {}

  std::filesystem::path prefix_;
  StoredTensors tensors_;
};

struct TensorToStore {
  std::string name;
  Tensor value;
  std::optional<Region> region = {};  // If the value is only a part of the tensor of that name.
};

// The processes that write one checkpoint together, a data file each, into a folder that all see.
struct Writers {
  using Share =
      std::function<absl::StatusOr<std::vector<std::string>>(absl::StatusOr<std::string>)>;

  static Writers Alone();

  int rank;
  int size;
  Share share;  // Waits for all, and returns what each has given, or one's error.
};

// Whenever it is cut off, `prefix` holds either the checkpoint that it had or the new one. Writes
// into one folder take turns, and each that `becomes_latest` leaves the folder's state file naming
// its checkpoint.
absl::Status WriteCheckpoint(const std::filesystem::path& prefix,
                             absl::Span<const TensorToStore> tensors,
                             const Writers& writers = Writers::Alone(), bool becomes_latest = true);

}  // namespace sluice::internal
