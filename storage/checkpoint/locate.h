// Finding a checkpoint by any of the names that people give it.
#pragma once

#include <filesystem>
#include <vector>

#include <absl/status/statusor.h>

namespace sluice::internal {

struct CheckpointFiles {
  std::filesystem::path prefix;
  std::vector<std::filesystem::path> of_version_1 = {};  // If empty, there is PREFIX.index.
};

absl::StatusOr<CheckpointFiles> LocateCheckpoint(const std::filesystem::path& path);

}  // namespace sluice::internal
