// Traces of runs in Chrome's trace event format, which Perfetto and chrome://tracing show.
#pragma once

#include <map>
#include <string>
#include <thread>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/runtime/trace.h"
#include "placer/costs/workload.h"
#include "session/compiled_run.h"

namespace sluice::internal {

class ChromeTrace {
 public:
  // Runs it, and records it unless it fails. All runs must be of one session.
  absl::StatusOr<std::vector<Tensor>> Run(const CompiledRun& run, absl::Span<const Tensor> feeds);

  // Each device is a process, with a lane for each thread that worked for it.
  std::string ToJson() const;
  // A table of what each device ran and received.
  std::string SummarizeDevices() const;

  // What a trace that ToJson wrote shows of each node.
  static absl::StatusOr<Measurements> ReadMeasurements(absl::string_view json);

 private:
  struct Entry {
    const TypedNode* node;
    const DeviceName* device;
    Trace::Event event;
  };

  Trace::Clock::time_point origin_ = Trace::Clock::now();
  // The entries point into these two.
  std::shared_ptr<const Runtime> runtime_;
  std::vector<std::shared_ptr<const Program>> programs_;
  std::map<int, std::vector<Entry>> entries_by_device_;
  std::map<std::thread::id, size_t> thread_numbers_ = {{std::this_thread::get_id(), 0}};
};

}  // namespace sluice::internal
