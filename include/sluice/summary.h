// Writing the event files that TensorBoard shows. See docs/training.md.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/session.h"

namespace sluice {
namespace internal {
class EventFile;
}  // namespace internal

// Each call writes at once. Copies are handles to the same file, which many threads may use.
class SummaryWriter {
 public:
  // Starts a new file in the folder, which is made if need be.
  static absl::StatusOr<SummaryWriter> Open(const std::filesystem::path& folder);
  // Shares the file in SessionOptions::logdir with the graph's own writers.
  static absl::StatusOr<SummaryWriter> Of(const Session& session);

  absl::Status WriteScalar(const std::string& tag, double value, int64_t step) const;
  absl::Status WriteHistogram(const std::string& tag, const Tensor& values, int64_t step) const;
  // Takes [batch, height, width, 1, 3 or 4]. Floats are scaled to the range of each image.
  absl::Status WriteImages(const std::string& tag, const Tensor& images, int64_t step) const;
  // TensorBoard reads it as Markdown.
  absl::Status WriteText(const std::string& tag, const std::string& text, int64_t step) const;
  // Takes what a summary op of TensorFlow 1 has given.
  absl::Status WriteSummary(const Tensor& summary, int64_t step) const;

  // The graph of the plans' session, in which each of their nodes has the device that it runs on.
  absl::Status WriteGraph(absl::Span<const Plan> plans) const;
  // Tells TensorBoard to forget what an earlier job wrote for this step and later ones.
  absl::Status RestartFrom(int64_t step) const;

 private:
  explicit SummaryWriter(std::shared_ptr<internal::EventFile> file) : file_(std::move(file)) {}

  std::shared_ptr<internal::EventFile> file_;
};

// The nodes that make summaries for WriteSummary, and that can be fetched with `step` without
// changing what it does. Those that need another feed, take data of their own, write a variable or
// lie in a branch or a loop are left out, with a warning.
absl::StatusOr<std::vector<std::string>> FindSummaries(const Session& session, const RunSpec& step);

}  // namespace sluice
