// TFRecord files, and the tf.train.Example messages that they mostly hold. See docs/training.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice {
namespace internal {
class RecordFile;
}  // namespace internal

enum class Compression : uint8_t { kNone, kGzip, kZlib };

// Holds one record at a time, however large the file is.
class RecordReader {
 public:
  static absl::StatusOr<RecordReader> Open(const std::filesystem::path& path,
                                           Compression compression = Compression::kNone);

  RecordReader(RecordReader&&) noexcept;
  RecordReader& operator=(RecordReader&&) noexcept;
  ~RecordReader();

  // Nothing at the end. A damaged record is an error that names the file and the offset.
  absl::StatusOr<std::optional<std::string>> Next();

 private:
  explicit RecordReader(std::unique_ptr<internal::RecordFile> file);

  std::unique_ptr<internal::RecordFile> file_;
};

// As with a FileWriter, the file appears only at Commit.
class RecordWriter {
 public:
  static absl::StatusOr<RecordWriter> Open(const std::filesystem::path& path,
                                           Compression compression = Compression::kNone);

  RecordWriter(RecordWriter&&) noexcept;
  RecordWriter& operator=(RecordWriter&&) noexcept;
  ~RecordWriter();

  // A failure is reported by Commit.
  void Write(absl::string_view record);
  absl::Status Commit() &&;

 private:
  class Impl;
  explicit RecordWriter(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// A tf.train.Example with the elements of each tensor, which are float32, int64 or strings.
absl::StatusOr<std::string> SerializeExample(const std::map<std::string, Tensor>& features);

}  // namespace sluice
