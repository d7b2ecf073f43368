// Finding a checkpoint by any of the names that people give it.
#pragma once

#include <filesystem>
#include <vector>

#include <absl/status/statusor.h>

#include "core/state/readable_files.h"

namespace sluice::internal {

struct CheckpointFiles {
  std::filesystem::path prefix;
  std::vector<std::filesystem::path> of_version_1 = {};  // If empty, there is PREFIX.index.
};

// A state file may name a checkpoint outside its own folder only if that is `readable`.
absl::StatusOr<CheckpointFiles> LocateCheckpoint(const std::filesystem::path& path,
                                                 const ReadableFiles& readable);

// For a name that must be the prefix itself.
absl::StatusOr<CheckpointFiles> CheckpointWithPrefix(const std::filesystem::path& prefix);

}  // namespace sluice::internal
