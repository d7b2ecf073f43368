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
#include "core/threads/thread_pool.h"

namespace sluice::internal {

absl::Status CheckFeeds(const TypedGraph& graph, absl::Span<const Tensor> feeds);

// A step runs when its count of pending inputs reaches zero. Steps that measure as cheap run on the
// thread that made them ready; when several costly ones are ready, all but one become tasks.
class Executor {
 public:
  // `pool` must outlive the executor.
  Executor(ExecutionPlan plan, const ThreadPool& pool);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  const ExecutionPlan& plan() const { return plan_; }

  // Many threads may call it at once. Each step that runs is added to `trace`, unless that is null.
  // A plan with remote transfers needs a link. The caller's RunLimits hold for all of the run.
  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds, Trace* trace = nullptr,
                                          Link* link = nullptr) const;

 private:
  class Workspace;

  std::unique_ptr<Workspace> TakeWorkspace() const;

  const ExecutionPlan plan_;
  const ThreadPool& pool_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
};

}  // namespace sluice::internal
