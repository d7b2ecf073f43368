// What stands behind a Plan: a request that has been checked and placed, and its programs.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "session/program_cache.h"
#include "session/runtime.h"

namespace sluice::internal {

// It optimises on first use, when the shapes of the feeds and the values of the variables are
// known, and again when those change. Many threads may run it at once.
class CompiledRun {
 public:
  // In a cluster, every task must call it. It fails if a node has no kernel.
  static absl::StatusOr<std::shared_ptr<const CompiledRun>> Create(
      const std::shared_ptr<Runtime>& runtime, const Request& request, bool optimize);

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          TracedRun* traced = nullptr) const;
  // Under other limits than the session's.
  absl::StatusOr<std::vector<Tensor>> RunWithin(const Limits& limits,
                                                absl::Span<const Tensor> feeds,
                                                TracedRun* traced = nullptr) const;

  const Request& request() const { return request_; }
  int64_t num_nodes() const { return std::ssize(choices_); }
  bool may_change_state() const { return may_change_state_; }  // In this task.
  bool reads_data() const { return reads_data_; }
  absl::Span<const TensorSpec> feeds() const { return feed_specs_; }
  // With these, a report can explain the placement.
  const std::shared_ptr<Runtime>& runtime() const { return runtime_; }
  const EarlierDevices& earlier_devices() const { return earlier_; }
  const Placement& choices() const { return choices_; }
  // Of this task's nodes.
  absl::StatusOr<DeviceAssignment> placement() const;
  const DeviceName& device(int number) const {
    return runtime_->devices().for_placer()[number].name;
  }

 private:
  // What placing a plan has settled, and the session has yet to accept.
  struct Proposal {
    EarlierDevices stateful_devices;  // Those of other tasks too.
    std::string traffic;
  };

  CompiledRun(std::shared_ptr<Runtime> runtime, Request request, bool optimize);

  absl::StatusOr<Proposal> Place();
  absl::Status AgreeWithOtherTasks(const absl::StatusOr<Proposal>& proposal) const;
  void LogPlacement() const;

  absl::StatusOr<PartitionedGraph> PartitionAgain() const;
  absl::StatusOr<ProgramCache::ProgramPtr> Compile(const Assumptions& assumptions) const;
  absl::StatusOr<std::vector<Tensor>> RunHere(absl::Span<const Tensor> feeds, TracedRun* traced,
                                              Link* link) const;

  const std::shared_ptr<Runtime> runtime_;
  const Request request_;
  const bool optimizes_;
  const int64_t number_;  // With the count of its runs, what a cluster calls a run.
  mutable std::atomic<int64_t> num_runs_ = 0;

  TypedGraph feeds_;  // A graph of the feeds alone.
  std::vector<TensorSpec> feed_specs_;
  EarlierDevices earlier_;  // The stateful nodes that were placed before.
  Placement choices_;       // For each node of the resolved graph.
  Kernels kernels_;         // For each node of the partitioned graph.
  std::vector<std::shared_ptr<VariableState>> aliased_and_written_;
  bool may_change_state_ = false;
  bool reads_data_ = false;
  std::shared_ptr<ProgramCache> programs_;

  // The first program takes this graph over. To keep a copy for the others would double the memory
  // of most plans, so they resolve the request again.
  mutable std::mutex mutex_;
  mutable std::optional<PartitionedGraph> partitioned_;
};

}  // namespace sluice::internal
