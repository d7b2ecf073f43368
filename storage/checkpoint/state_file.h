// The file `checkpoint`, in which savers note the checkpoints of a folder, and which is the latest.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

namespace sluice::internal {

struct StateFile {
  static constexpr const char* kName = "checkpoint";

  // Whether `folder` has one. A checkpoint of version 1, or a folder, may have that name too.
  static bool IsIn(const std::filesystem::path& folder);
  static absl::StatusOr<StateFile> Read(const std::filesystem::path& folder);

  // As they are written there, which is often as paths on another machine.
  std::string latest;
  std::vector<std::string> all;
  // By these, TensorFlow's CheckpointManager decides which checkpoints to keep.
  std::vector<std::string> timestamps;
  std::string last_preserved_timestamp;
};

// Makes the folder of `prefix` stand for that checkpoint. A folder that has no other checkpoint and
// no state file does so already, and gets no file. The caller holds the folder's lock.
absl::Status NoteAsLatest(const std::filesystem::path& prefix);

}  // namespace sluice::internal
