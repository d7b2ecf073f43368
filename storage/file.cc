#include "sluice/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <system_error>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/guard.h"
#include "sluice/status.h"
#include "storage/draft.h"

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

  absl::Status Open() {
    struct stat existing{};
    const bool exists = stat(path_.c_str(), &existing) == 0;
    if (const int stream = exists ? StandardStreamTo(existing) : -1; stream >= 0) {
      return Take(StreamTo(stream));
    }
    if (exists && !S_ISREG(existing.st_mode)) return Take(std::fopen(path_.c_str(), "wbe"));

    // Replace what a symbolic link points to, not the link.
    std::error_code unresolved;
    const auto destination = exists ? std::filesystem::canonical(path_, unresolved) : path_;
    if (unresolved) return FileError(path_, "write it", unresolved.value());
    if (destination.filename().empty()) return FileError(path_, "write it", ENOENT);
    if (!draft_.emplace(destination).is_open()) return FileError(path_, "write it", errno);
    if (exists) Note(fchmod(draft_->descriptor(), existing.st_mode & ACCESSPERMS) == 0);
    return Take(StreamTo(draft_->descriptor()));
  }

  void Write(absl::string_view bytes) {
    if (!bytes.empty()) Note(std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
  }

  absl::Status Commit() {
    Note(std::fclose(file_.release()) == 0);
    if (first_error_ == 0 && draft_) Note(draft_->Publish());
    return first_error_ == 0 ? absl::OkStatus() : FileError(path_, "write it", first_error_);
  }

 private:
  // To close the stream leaves `descriptor` open.
  static std::FILE* StreamTo(int descriptor) {
    return fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "wb");
  }

  absl::Status Take(std::FILE* stream) {
    file_.reset(stream);
    return file_ == nullptr ? FileError(path_, "write it", errno) : absl::OkStatus();
  }

  void Note(bool succeeded) {
    if (!succeeded && first_error_ == 0) first_error_ = errno;
  }

  const std::filesystem::path path_;      // As the caller spelled it.
  std::optional<internal::Draft> draft_;  // None for what is written directly.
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

absl::Status CheckIsWritable(const std::filesystem::path& path) {
  // The reader of a pipe would take a trial for the whole output.
  if (std::error_code absent; std::filesystem::is_fifo(path, absent)) return absl::OkStatus();
  return FileWriter::Open(path).status();
}

}  // namespace sluice
