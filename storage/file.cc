#include "sluice/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "sluice/status.h"

namespace sluice {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};

using File = std::unique_ptr<std::FILE, CloseFile>;

absl::Status FileError(const std::filesystem::path& path, absl::string_view action, int error) {
  return absl::ErrnoToStatus(error, absl::StrCat(path.string(), ": cannot ", action));
}

absl::StatusOr<std::string> ReadToEnd(std::FILE* file, const std::filesystem::path& path) {
  std::error_code no_size;  // A pipe has none.
  const uintmax_t expected = std::filesystem::file_size(path, no_size);
  // One byte more than expected, so that the first read already meets the end.
  std::string content(no_size ? BUFSIZ : expected + 1, '\0');
  size_t size = 0;
  while ((size += std::fread(&content[size], 1, content.size() - size, file)) == content.size()) {
    content.resize(2 * size);
  }
  if (std::ferror(file) != 0) return FileError(path, "read it", errno);
  content.resize(size);
  return content;
}

// -1 for none. To replace the file behind /dev/stdout would lose all else that is written there.
int StandardStreamTo(const struct stat& file) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat own{};
    if (fstat(stream, &own) == 0 && own.st_dev == file.st_dev && own.st_ino == file.st_ino)
      return stream;
  }
  return -1;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (file == nullptr) return FileError(path, "open it", errno);
  return internal::CatchExceptions([&] { return ReadToEnd(file.get(), path); });
}

class FileWriter::Impl {
 public:
  explicit Impl(std::filesystem::path path) : path_(std::move(path)) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;
  ~Impl() {
    if (!temporary_.empty()) unlink(temporary_.c_str());
  }

  absl::Status Open() {
    struct stat existing{};
    const bool exists = stat(path_.c_str(), &existing) == 0;
    const int stream = exists ? StandardStreamTo(existing) : -1;
    if (stream >= 0 || (exists && !S_ISREG(existing.st_mode))) {
      file_.reset(stream >= 0 ? fdopen(fcntl(stream, F_DUPFD_CLOEXEC, 0), "wb")
                              : std::fopen(path_.c_str(), "wbe"));
      return file_ == nullptr ? FileError(path_, "write it", errno) : absl::OkStatus();
    }
    // Replace what a symbolic link points to, not the link.
    std::error_code unresolved;
    destination_ = exists ? std::filesystem::canonical(path_, unresolved) : path_;
    if (unresolved) return FileError(path_, "write it", unresolved.value());
    if (destination_.filename().empty()) return FileError(path_, "write it", ENOENT);

    static std::atomic<int> counter = 0;
    const std::filesystem::path temporary =
        destination_.parent_path() / absl::StrCat(".sluice-", getpid(), "-", ++counter, ".tmp");
    file_.reset(std::fopen(temporary.c_str(), "wbe"));
    if (file_ == nullptr) return FileError(path_, "write it", errno);
    temporary_ = temporary;
    if (exists) Note(fchmod(fileno(file_.get()), existing.st_mode & ACCESSPERMS) == 0);
    return absl::OkStatus();
  }

  void Write(absl::string_view bytes) {
    if (!bytes.empty()) Note(std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
  }

  absl::Status Commit() {
    Note(std::fflush(file_.get()) == 0);
    // Without fsync, a power cut could leave the new name on an empty file.
    if (!temporary_.empty()) Note(fsync(fileno(file_.get())) == 0);
    Note(std::fclose(file_.release()) == 0);
    if (first_error_ == 0 && !temporary_.empty()) {
      Note(std::rename(temporary_.c_str(), destination_.c_str()) == 0);
    }
    if (first_error_ != 0) return FileError(path_, "write it", first_error_);
    temporary_.clear();
    return absl::OkStatus();
  }

 private:
  void Note(bool succeeded) {
    if (!succeeded && first_error_ == 0) first_error_ = errno;
  }

  const std::filesystem::path path_;  // As the caller spelled it.
  std::filesystem::path destination_;
  std::filesystem::path temporary_;  // Empty unless there is one to rename or remove.
  File file_;
  int first_error_ = 0;
};

absl::StatusOr<FileWriter> FileWriter::Open(const std::filesystem::path& path) {
  auto impl = std::make_unique<Impl>(path);
  SLUICE_RETURN_IF_ERROR(impl->Open());
  return FileWriter(std::move(impl));
}

FileWriter::FileWriter(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
FileWriter::FileWriter(FileWriter&&) noexcept = default;
FileWriter& FileWriter::operator=(FileWriter&&) noexcept = default;
FileWriter::~FileWriter() = default;

void FileWriter::Write(absl::string_view bytes) { impl_->Write(bytes); }
absl::Status FileWriter::Commit() && { return std::exchange(impl_, nullptr)->Commit(); }

absl::Status WriteFile(const std::filesystem::path& path, absl::string_view content) {
  SLUICE_ASSIGN_OR_RETURN(FileWriter writer, FileWriter::Open(path));
  writer.Write(content);
  return std::move(writer).Commit();
}

}  // namespace sluice
