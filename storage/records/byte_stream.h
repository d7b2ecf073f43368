// Reading a file from front to back in constant memory, decompressed if need be.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/records.h"
#include "storage/descriptor.h"

namespace sluice::internal {

// Takes TensorFlow's names: "", "GZIP" and "ZLIB".
absl::StatusOr<Compression> CompressionNamed(absl::string_view name);

// Offsets count decompressed bytes. Errors do not name the file. It heeds the thread's RunLimits,
// even while a pipe is silent, and can go on afterwards.
class ByteStream {
 public:
  static absl::StatusOr<ByteStream> Open(const std::filesystem::path& path,
                                         Compression compression);

  ByteStream(ByteStream&&) noexcept;
  ByteStream& operator=(ByteStream&&) noexcept;
  ~ByteStream();

  int64_t offset() const { return offset_; }

  // Of the file's size and of its first bytes. All pipes have the same.
  uint64_t Fingerprint() const;

  // The bytes from the offset on: at least `count`, unless the file ends before. They are valid
  // until the next Peek. Memory is taken for the bytes that come, not for `count`.
  absl::StatusOr<absl::string_view> Peek(size_t count) {
    if (end_ - begin_ < count) return Refill(count);
    return absl::string_view(buffer_.data() + begin_, end_ - begin_);
  }
  // It may go past what has been peeked at, and past the end.
  void Skip(int64_t count);

 private:
  class Inflater;

  ByteStream(Descriptor file, Compression compression);

  absl::StatusOr<absl::string_view> Refill(size_t count);
  absl::Status MakeRoom();

  Descriptor file_;
  std::unique_ptr<Inflater> inflater_;  // Null for a plain file.
  std::string buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  int64_t offset_ = 0;
  int64_t to_drop_ = 0;  // Bytes that were skipped before they were read.
  bool has_ended_ = false;
};

}  // namespace sluice::internal
