// Runs an ExecutionPlan.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/runtime/execution_plan.h"
#include "core/runtime/link.h"
#include "core/runtime/trace.h"

namespace sluice::internal {

class Workspace;

absl::Status CheckFeeds(const TypedGraph& graph, absl::Span<const Tensor> feeds);

// Safe to use from many threads: each run has a Workspace of its own, which is kept for the next.
class Executor {
 public:
  // The plan's devices must outlive the executor.
  explicit Executor(ExecutionPlan plan);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  const ExecutionPlan& plan() const { return plan_; }

  // Each step that runs is added to `trace`, unless that is null.
  // A plan with remote transfers needs a link. The caller's RunLimits hold for all of the run.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds, Trace* trace = nullptr,
                                          Link* link = nullptr) const;

 private:
  std::unique_ptr<Workspace> TakeWorkspace() const;

  const ExecutionPlan plan_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
};

}  // namespace sluice::internal
