// The files that a session's graph may read. A graph comes from elsewhere, so by default it is
// none.
#pragma once

#include <filesystem>
#include <utility>
#include <vector>

#include <absl/status/status.h>

namespace sluice::internal {

class ReadableFiles {
 public:
  // Each path is a file or a folder.
  explicit ReadableFiles(std::vector<std::filesystem::path> paths) : paths_(std::move(paths)) {}

  absl::Status Check(const std::filesystem::path& file) const;

 private:
  std::vector<std::filesystem::path> paths_;
};

}  // namespace sluice::internal
