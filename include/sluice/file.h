// Reading and writing files. Errors name the file.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace sluice {

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Turns text as editors save it into UTF-8: drops a byte-order mark, and decodes UTF-16 that starts
// with one. Other bytes are left as they are.
absl::StatusOr<std::string> DecodeText(std::string bytes);

// Writes to a temporary file that Commit renames. Until then an earlier file of the same name stays
// whole, and without Commit nothing is left behind. A pipe, a device or stdout is written directly.
class FileWriter {
 public:
  static absl::StatusOr<FileWriter> Open(const std::filesystem::path& path);

  FileWriter(FileWriter&&) noexcept;
  FileWriter& operator=(FileWriter&&) noexcept;
  ~FileWriter();

  // A failure is reported by Commit.
  void Write(absl::string_view bytes);
  absl::Status Commit() &&;

 private:
  class Impl;
  explicit FileWriter(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// Replaces the file as FileWriter does.
absl::Status WriteFile(const std::filesystem::path& path, absl::string_view content);

// Whether a FileWriter could be opened, to find out before long work. It leaves nothing behind.
absl::Status CheckIsWritable(const std::filesystem::path& path);

}  // namespace sluice
