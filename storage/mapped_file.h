// Tensors that read a file in place. The system loads their pages when they are read, and can drop
// them again.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/status/status.h>

#include "sluice/tensor.h"
#include "storage/descriptor.h"

namespace sluice::internal {

// Another file may be renamed over it, or it may be deleted, without harm. To write into it, as cp
// does, changes its tensors.
class MappedFile : public std::enable_shared_from_this<MappedFile> {
 public:
  // Null if the system cannot map it. `path` is for messages.
  static std::shared_ptr<const MappedFile> Map(const Descriptor& file, std::filesystem::path path);

  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  // The elements must lie within the file, at a multiple of their size.
  // Nothing if their masked checksum is another than `crc`.
  std::optional<Tensor> TensorAt(int64_t offset, DType dtype, Shape shape, uint32_t crc) const;

  // A file that has only been touched is unchanged. Once this has failed, it always does.
  absl::Status CheckIsUnchanged() const;

 private:
  struct Version {
    static Version Of(const Descriptor& file);
    friend bool operator==(const Version&, const Version&) = default;

    int64_t size;
    int64_t written_ns;
  };

  struct Part {
    int64_t offset;
    size_t size;
    uint32_t crc;
  };

  MappedFile(Descriptor file, std::filesystem::path path, Version version, void* bytes);

  bool Holds(const Part& part) const;

  const Descriptor file_;
  const std::filesystem::path path_;
  const int64_t size_;
  void* const bytes_;

  mutable std::mutex mutex_;
  mutable std::optional<Version> checked_;  // Nothing once it has been overwritten.
  mutable std::vector<Part> parts_;
};

// Those that a session's variables read, for as long as they do. Safe to use from many threads.
class MappedFiles {
 public:
  // Does nothing for a tensor that is not mapped.
  void AddFileOf(const Tensor& tensor);
  absl::Status CheckAreUnchanged();

 private:
  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;
  std::vector<std::weak_ptr<const MappedFile>> files_;
};

}  // namespace sluice::internal
