#include "core/runtime/executor.h"

#include <utility>

#include "core/runtime/workspace.h"
#include "core/words.h"

namespace sluice::internal {

absl::Status CheckFeeds(const TypedGraph& graph, absl::Span<const Tensor> feeds) {
  if (std::ssize(feeds) != graph.num_feeds) {
    return InvalidArgument("the run was given %s, but takes %d", CountOf(std::ssize(feeds), "feed"),
                           graph.num_feeds);
  }
  for (int id = 0; id < graph.num_feeds; ++id) {
    const Tensor& given = feeds[id];
    const DType declared = graph.port({id, 0}).dtype;
    const DType dtype = declared == DType::kInvalid ? given.dtype() : declared;
    const PartialShape& shape = graph.facts({id, 0}).shape;
    const bool fits = dtype == DType::kResource || shape.Admits(given.shape());
    if (!given.has_value() || given.dtype() != dtype || !fits) {
      const std::string feed = "feed " + Quoted(graph.nodes[id].name);
      if (!given.has_value()) return InvalidArgument("%s: %s", feed, given.status().message());
      return InvalidArgument("%s: it was given %s%s, but takes %s%s", feed, given.dtype(),
                             given.shape(), dtype, shape);
    }
  }
  return absl::OkStatus();
}

Executor::Executor(ExecutionPlan plan) : plan_(std::move(plan)) {}

Executor::~Executor() = default;

absl::StatusOr<std::vector<Tensor>> Executor::Run(absl::Span<const Tensor> feeds, Trace* trace,
                                                  Link* link) const {
  SLUICE_RETURN_IF_ERROR(CheckFeeds(plan_.graph, feeds));
  std::unique_ptr<Workspace> workspace = TakeWorkspace();
  absl::StatusOr<std::vector<Tensor>> fetches = workspace->Run(feeds, trace, link);
  // A run that failed leaves counts and slots half way, so its workspace is dropped.
  if (fetches.ok()) {
    const std::scoped_lock lock(mutex_);
    idle_workspaces_.push_back(std::move(workspace));
  }
  return fetches;
}

std::unique_ptr<Workspace> Executor::TakeWorkspace() const {
  std::unique_lock lock(mutex_);
  if (idle_workspaces_.empty()) {
    lock.unlock();
    return std::make_unique<Workspace>(plan_);
  }
  std::unique_ptr<Workspace> workspace = std::move(idle_workspaces_.back());
  idle_workspaces_.pop_back();
  return workspace;
}

}  // namespace sluice::internal
