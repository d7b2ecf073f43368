#include "storage/checkpoint/folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>

#include <re2/re2.h>

namespace sluice::internal {

namespace fs = std::filesystem;

FolderLock FolderLock::ForReading(const fs::path& folder) { return {folder, LOCK_SH}; }
FolderLock FolderLock::ForWriting(const fs::path& folder) { return {folder, LOCK_EX}; }

FolderLock::FolderLock(const fs::path& folder, int operation)
    : folder_(open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  while (flock(folder_.number(), operation) != 0 && errno == EINTR) {
  }
}

std::vector<fs::path> FilesMatching(const fs::path& folder, const std::string& pattern) {
  const RE2 name(pattern, RE2::Latin1);
  std::vector<fs::path> files;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const fs::path file = entry.path().filename();
    if (RE2::FullMatch(file.string(), name)) files.push_back(folder / file);
  }
  std::ranges::sort(files);
  return files;
}

absl::Status LinkOrCopy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::remove(to, error);
  fs::create_hard_link(from, to, error);
  if (!error) return absl::OkStatus();
  if (!fs::copy_file(from, to, error)) {
    return absl::ErrnoToStatus(error.value(), to.string() + ": cannot write it");
  }
  // The original is about to be removed.
  const Descriptor copy(open(to.c_str(), O_RDONLY | O_CLOEXEC));
  if (fsync(copy.number()) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, to.string() + ": cannot write it");
}

}  // namespace sluice::internal
