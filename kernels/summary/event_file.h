// The files that TensorBoard reads: TFRecord files of events.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <absl/status/statusor.h>

#include "core/state/variable_store.h"
#include "proto/sluice_summary.pb.h"
#include "storage/descriptor.h"

namespace sluice::internal {

double SecondsSinceEpoch();

// Each event is written at once, so a job that is killed loses none. Safe to use from many threads.
class EventFile {
 public:
  // Makes the folder if need be, and a file in it whose name no other has.
  static absl::StatusOr<std::shared_ptr<EventFile>> Create(const std::filesystem::path& folder);

  EventFile(std::filesystem::path path, Descriptor file)
      : path_(std::move(path)), file_(std::move(file)) {}

  // It gives the event the present time, unless that has one.
  absl::Status Write(proto::Event event);
  absl::Status Write(proto::Summary summary, int64_t step);

 private:
  const std::filesystem::path path_;
  std::mutex mutex_;
  const Descriptor file_;
};

// A session's logdir. TensorBoard follows one file in each folder, so all who write there share it.
class LogFolder final : public Resource {
 public:
  static std::shared_ptr<LogFolder> Of(VariableStore& store);

  explicit LogFolder(std::filesystem::path path) : path_(std::move(path)) {}

  // `run` is the name of a subfolder, or empty. The result is null if there is no logdir.
  absl::StatusOr<std::shared_ptr<EventFile>> FileOf(const std::string& run);

 private:
  const std::filesystem::path path_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<EventFile>> files_;
};

}  // namespace sluice::internal
