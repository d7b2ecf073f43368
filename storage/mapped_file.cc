#include "storage/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <utility>

#include "core/tensor/tensor_access.h"
#include "sluice/status.h"

namespace sluice::internal {
namespace {

class MappedBuffer final : public Buffer {
 public:
  MappedBuffer(std::shared_ptr<const MappedFile> file, char* start, size_t size)
      : Buffer(Writer::kFile), file_(std::move(file)), start_(start), size_(size) {}

  const std::shared_ptr<const MappedFile>& file() const { return file_; }

  // A neighbour that shares the first or the last page has it loaded again.
  void Evict() const override {
    const size_t into_page = reinterpret_cast<uintptr_t>(start_) % sysconf(_SC_PAGESIZE);
    madvise(start_ - into_page, into_page + size_, MADV_DONTNEED);
  }

 private:
  ~MappedBuffer() override { Evict(); }

  std::shared_ptr<const MappedFile> file_;
  char* start_;
  size_t size_;
};

}  // namespace

MappedFile::Version MappedFile::Version::Of(const Descriptor& file) {
  constexpr int64_t kNanosecondsPerSecond = 1'000'000'000;
  struct stat status{};
  fstat(file.number(), &status);
  return {status.st_size, (status.st_mtim.tv_sec * kNanosecondsPerSecond) + status.st_mtim.tv_nsec};
}

std::shared_ptr<const MappedFile> MappedFile::Map(const Descriptor& file,
                                                  std::filesystem::path path) {
  Descriptor own(fcntl(file.number(), F_DUPFD_CLOEXEC, 0));
  const Version version = Version::Of(own);
  void* const bytes = mmap(nullptr, version.size, PROT_READ, MAP_SHARED, own.number(), 0);
  if (bytes == MAP_FAILED) return nullptr;
  return std::shared_ptr<const MappedFile>(
      new MappedFile(std::move(own), std::move(path), version, bytes));
}

MappedFile::MappedFile(Descriptor file, std::filesystem::path path, Version version, void* bytes)
    : file_(std::move(file)), path_(std::move(path)), version_(version), bytes_(bytes) {}

MappedFile::~MappedFile() { munmap(bytes_, version_.size); }

Tensor MappedFile::TensorAt(int64_t offset, DType dtype, Shape shape) const {
  char* const start = static_cast<char*>(bytes_) + offset;
  auto* const buffer =
      new MappedBuffer(shared_from_this(), start, shape.num_elements() * DTypeSize(dtype));
  return TensorAccess::Make(dtype, std::move(shape), start, buffer);
}

absl::Status MappedFile::CheckIsUnchanged() const {
  if (Version::Of(file_) == version_) return absl::OkStatus();
  return FailedPrecondition(
      "%s was overwritten while the session's variables were reading it. Load the model again. To "
      "replace the file of a model that is in use, rename another over it.",
      path_.string());
}

void MappedFiles::AddFileOf(const Tensor& tensor) {
  const auto* const buffer = dynamic_cast<const MappedBuffer*>(TensorAccess::BufferOf(tensor));
  if (buffer == nullptr) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(files_, [&](const std::weak_ptr<const MappedFile>& file) {
    return file.expired() || file.lock() == buffer->file();
  });
  files_.push_back(buffer->file());
  has_any_ = true;
}

absl::Status MappedFiles::CheckAreUnchanged() {
  if (!has_any_) return absl::OkStatus();
  const std::scoped_lock lock(mutex_);
  for (const std::weak_ptr<const MappedFile>& entry : files_) {
    if (const auto file = entry.lock()) SLUICE_RETURN_IF_ERROR(file->CheckIsUnchanged());
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
