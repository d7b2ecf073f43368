#include "storage/draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <chrono>
#include <climits>
#include <cstdio>
#include <mutex>
#include <random>
#include <set>
#include <string>

#include <absl/strings/str_cat.h>

namespace sluice::internal {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNameStart = ".sluice-";
constexpr const char* kNameEnd = ".tmp";
constexpr const char* kOwnDescriptors = "/proc/self/fd";

std::string NameStartOnThisMachine() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return absl::StrCat(kNameStart, host.data(), "@");
}

fs::path FreshNameIn(const fs::path& folder) {
  std::random_device random;
  return folder /
         absl::StrCat(NameStartOnThisMachine(), absl::Hex(random()), absl::Hex(random()), kNameEnd);
}

// Not every shared file system shows the locks of other machines, so their drafts get a day.
bool IsAbandoned(const fs::path& draft) {
  std::error_code gone;
  if (!draft.filename().string().starts_with(NameStartOnThisMachine()) &&
      fs::last_write_time(draft, gone) > fs::file_time_type::clock::now() - std::chrono::days(1)) {
    return false;
  }
  const Descriptor file(open(draft.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return file.is_open() && flock(file.number(), LOCK_SH | LOCK_NB) == 0;
}

// Once for each folder, or to write many files there would take time by the square of their number.
void RemoveAbandonedDrafts(const fs::path& folder) {
  static std::mutex mutex;
  static auto& swept = *new std::set<fs::path>;
  const std::scoped_lock lock(mutex);
  if (!swept.insert(folder).second) return;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (name.starts_with(kNameStart) && name.ends_with(kNameEnd) && IsAbandoned(entry->path())) {
      unlink(entry->path().c_str());
    }
  }
}

// False if another process has taken the new file for an abandoned one, and has removed it.
bool Claim(const Descriptor& file) {
  struct stat status{};
  flock(file.number(), LOCK_EX);
  return fstat(file.number(), &status) != 0 || status.st_nlink > 0;
}

fs::path FolderOf(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

}  // namespace

Draft::Draft(fs::path destination) : destination_(std::move(destination)) {
  const fs::path folder = FolderOf(destination_);
  RemoveAbandonedDrafts(folder);
  if (access(kOwnDescriptors, X_OK) == 0) {
    file_ = Descriptor(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
  }
  if (is_open()) {
    flock(descriptor(), LOCK_EX);
    return;
  }
  do {
    name_ = FreshNameIn(folder);
    file_ = Descriptor(open(name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, DEFFILEMODE));
  } while (is_open() && !Claim(file_));
}

Draft::~Draft() {
  if (is_open() && !name_.empty()) unlink(name_.c_str());
}

bool Draft::Publish() {
  // Without fsync, a power cut could leave the new name on an empty file.
  if (fsync(descriptor()) != 0) return false;
  if (name_.empty()) {
    name_ = FreshNameIn(FolderOf(destination_));
    const std::string self = absl::StrCat(kOwnDescriptors, "/", descriptor());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      return false;
    }
  }
  if (std::rename(name_.c_str(), destination_.c_str()) != 0) return false;
  name_.clear();
  return true;
}

}  // namespace sluice::internal
