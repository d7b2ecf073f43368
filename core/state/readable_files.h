// The one gate for every read that a model can cause. A model comes from elsewhere, so it may read
// its own files, and those that the user has allowed.
#pragma once

#include <filesystem>
#include <vector>

#include <absl/status/status.h>
#include <absl/types/span.h>

namespace sluice::internal {

struct ModelInfo;

class ReadableFiles {
 public:
  // Each path is a file or a folder. A link in a folder counts as the file that it leads to.
  explicit ReadableFiles(absl::Span<const std::filesystem::path> paths = {});

  // These, and those of a SavedModel's assets and variables that do not lead out of the model.
  ReadableFiles WithFilesOf(const ModelInfo& model) const;
  // These, and the folder of a model or a checkpoint. A download cache makes such a folder of links
  // into a store, so if all of `main_files` lead into one, that is a part of the folder.
  ReadableFiles WithFolder(const std::filesystem::path& folder,
                           absl::Span<const std::filesystem::path> main_files = {}) const;

  absl::Status Check(const std::filesystem::path& file) const;

 private:
  std::vector<std::filesystem::path> places_;  // Absolute, and without links.
};

}  // namespace sluice::internal
