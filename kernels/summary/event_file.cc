#include "kernels/summary/event_file.h"

#include <fcntl.h>

#include <cerrno>
#include <chrono>

#include "core/state/kernel_services.h"
#include "sluice/status.h"
#include "storage/records/record_file.h"

namespace sluice::internal {
namespace {

absl::Status Unwritable(const std::filesystem::path& path, const std::error_code& error) {
  return FailedPrecondition("%s cannot be written: %s", path.string(), error.message());
}

}  // namespace

double SecondsSinceEpoch() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

// TensorBoard reads the files of a folder in the order of their names.
absl::StatusOr<std::shared_ptr<EventFile>> EventFile::Create(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return Unwritable(folder, error);
  while (true) {
    std::filesystem::path path =
        folder / absl::StrFormat("events.out.tfevents.%.6f.sluice", SecondsSinceEpoch());
    Descriptor descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!descriptor.is_open() && errno == EEXIST) continue;
    if (!descriptor.is_open()) return Unwritable(folder, {errno, std::generic_category()});
    auto file = std::make_shared<EventFile>(std::move(path), std::move(descriptor));
    proto::Event first;
    first.set_file_version("brain.Event:2");
    SLUICE_RETURN_IF_ERROR(file->Write(std::move(first)));
    return file;
  }
}

absl::Status EventFile::Write(proto::Event event) {
  if (event.wall_time() == 0) event.set_wall_time(SecondsSinceEpoch());
  const std::string record = FramedRecord(event.SerializeAsString());
  const std::scoped_lock lock(mutex_);
  for (size_t written = 0; written < record.size();) {
    const ssize_t more = write(file_.number(), record.data() + written, record.size() - written);
    if (more < 0 && errno != EINTR) return Unwritable(path_, {errno, std::generic_category()});
    written += std::max<ssize_t>(more, 0);
  }
  return absl::OkStatus();
}

absl::Status EventFile::Write(proto::Summary summary, int64_t step) {
  proto::Event event;
  event.set_step(step);
  *event.mutable_summary() = std::move(summary);
  return Write(std::move(event));
}

std::shared_ptr<LogFolder> LogFolder::Of(VariableStore& store) {
  return store.FindOrCreate<LogFolder>("", {}, store.services()->logdir());
}

absl::StatusOr<std::shared_ptr<EventFile>> LogFolder::FileOf(const std::string& run) {
  if (path_.empty()) return nullptr;
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<EventFile>& file = files_[run];
  if (file == nullptr) {
    SLUICE_ASSIGN_OR_RETURN(file, EventFile::Create(path_ / run));
  }
  return file;
}

}  // namespace sluice::internal
