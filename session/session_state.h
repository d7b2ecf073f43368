// What stands behind a Session: a runtime, and a cache of plans that share it. The saver is one of
// its clients.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "session/compiled_run.h"
#include "session/plan_cache.h"
#include "session/runtime.h"

namespace sluice::internal {

// Safe to use from many threads.
class SessionState {
 public:
  explicit SessionState(std::shared_ptr<Runtime> runtime) : runtime_(std::move(runtime)) {}

  absl::StatusOr<std::shared_ptr<const CompiledRun>> Compile(const Request& request);
  // As Runtime::Extend. Runs may go on meanwhile, but no save and no restore.
  absl::Status Extend(Graph more);
  // For a target that is run just once, and so is worth neither optimising nor keeping.
  absl::Status RunOnce(const std::string& target);

  // For saving and the like, which is no concern of the placer and runs on the first CPU. `graph`
  // has nodes of the session's graph, which mean the same variables. Cancel does not stop it.
  absl::StatusOr<std::vector<Tensor>> RunUnplaced(const Graph& graph, const Request& request,
                                                  absl::Span<const Tensor> feeds);

  Runtime& runtime() { return *runtime_; }
  const Graph& graph() const { return runtime_->graph(); }
  const OpRegistry& ops() const { return *runtime_->options().ops; }

  std::atomic<int64_t>& restored_steps() { return restored_steps_; }

  // Null for a node that declares none.
  absl::StatusOr<std::shared_ptr<VariableState>> VariableOf(const Node& node);

  // Null unless there are other tasks.
  Membership* membership() { return runtime_->membership(); }
  // Whether they have parts of one graph, and not each a replica.
  bool is_spread() { return membership() != nullptr && !runtime_->options().replicate; }
  // The rank that has a stateful node, which must have been placed.
  int RankOf(const std::string& node);

 private:
  const std::shared_ptr<Runtime> runtime_;
  PlanCache plans_;
  std::atomic<int64_t> restored_steps_ = 0;
};

}  // namespace sluice::internal
