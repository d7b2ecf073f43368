// The bytes of files, unpacked where they are packed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "word2vec/text/gzip.h"
#include "word2vec/text/scratch_file.h"

namespace sluice::word2vec {

// Files, folders, and "-" for standard input. Each file may be plain, gzipped or a zip archive.
class Input {
 public:
  // Copies what can be read only once to a scratch file.
  static absl::StatusOr<Input> Open(const std::vector<std::filesystem::path>& paths);

  // In the same order each time. Errors get the name of the file.
  absl::Status ForEachFile(
      absl::FunctionRef<absl::Status(const std::string& name, NextBytes)> read) const;

  bool Includes(const std::filesystem::path& file) const;

 private:
  struct File {
    std::string name;
    std::filesystem::path path;
  };

  absl::Status Add(const std::filesystem::path& path);

  std::vector<File> files_;
  std::vector<ScratchFile> copies_;
};

// All of one file, unpacked.
absl::StatusOr<std::string> ReadUnpacked(const std::filesystem::path& path);

}  // namespace sluice::word2vec
