// What it takes to replace the several files of a checkpoint as one.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "storage/descriptor.h"

namespace sluice::internal {

// Makes threads and processes take turns with the checkpoints of a folder: one writes, or any
// number read. A kill releases it. If the folder cannot be opened, it holds nothing, and the read
// or the write that follows says why.
class FolderLock {
 public:
  FolderLock() = default;

  static FolderLock ForReading(const std::filesystem::path& folder);
  static FolderLock ForWriting(const std::filesystem::path& folder);

 private:
  FolderLock(const std::filesystem::path& folder, int operation);

  Descriptor folder_;
};

// Those whose whole names match a regular expression, sorted. An empty `folder` is the current one.
std::vector<std::filesystem::path> FilesMatching(const std::filesystem::path& folder,
                                                 const std::string& pattern);

// Gives a file a second name, in the place of any file that has that name. It makes a copy on a
// file system that has no hard links.
absl::Status LinkOrCopy(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace sluice::internal
