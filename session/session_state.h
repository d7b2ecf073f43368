// What stands behind a Session and its Plans.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/runtime/executor.h"
#include "core/state/variable_store.h"
#include "core/threads/run_limits.h"
#include "core/typed/resolve.h"
#include "placer/simple_placer.h"
#include "session/cluster/membership.h"
#include "session/cluster/task_graph.h"
#include "session/compiled_run.h"
#include "sluice/session.h"

namespace sluice::internal {

using PlacementStrategy = std::function<Placement(const Constraints&)>;

// Prints a warning to stderr.
void PrintWarning(absl::string_view warning);

class SessionState {
 public:
  // Without a strategy, it is the simple placer.
  static absl::StatusOr<std::shared_ptr<SessionState>> Create(Graph graph, SessionOptions options,
                                                              PlacementStrategy strategy = {});

  // The result lives as long as the session does. Many threads may call it at once.
  absl::StatusOr<const CompiledRun*> Compile(const Request& request);

  // For saving and the like, which is done once and is no concern of the placer. `graph` has nodes
  // of the session's graph, which mean the same variables.
  absl::StatusOr<std::vector<Tensor>> RunUnplaced(const Graph& graph, const Request& request,
                                                  absl::Span<const Tensor> feeds);

  const Graph& graph() const { return graph_; }  // With calls and control flow spelled out.
  const OpRegistry& ops() const { return *options_.ops; }
  const SessionOptions& options() const { return options_; }
  absl::Span<const Device> devices() const { return devices_; }
  const ThreadPool& pool() const { return pool_; }
  VariableStore& variables() { return variables_; }
  KernelMaker& kernel_maker() { return kernel_maker_; }
  Limits& limits() { return limits_; }

  // Null for a node that declares none.
  absl::StatusOr<std::shared_ptr<VariableState>> VariableOf(const Node& node);

  // Null unless there are other tasks.
  Membership* membership() { return membership_ ? &*membership_ : nullptr; }
  // Whether they have parts of one graph, and not each a replica.
  bool is_spread() const { return membership_ && !options_.replicate; }
  // The rank that has a stateful node, which must have been placed.
  int RankOf(const std::string& node);

  // Gives each warning once.
  void Warn(absl::string_view warning);

 private:
  SessionState(Graph graph, SessionOptions options, std::vector<Device> devices,
               PlacementStrategy strategy);

  struct Compiled {
    std::unique_ptr<CompiledRun> run;
    EarlierDevices stateful_devices;  // Those of other tasks too.
    std::string traffic;
  };

  absl::StatusOr<Compiled> CompileAnew(const Request& request, int64_t number);
  absl::StatusOr<TaskGraph> OwnPartOf(TaskGraph whole) const;
  absl::Status AgreeOn(const Request& request, const absl::StatusOr<Compiled>& compiled);
  void LogNewPlacements(const PartitionedGraph& partitioned) const;

  const Graph graph_;
  const SessionOptions options_;
  const std::vector<Device> devices_;
  const PlacementStrategy strategy_;
  const ThreadPool pool_;
  Limits limits_;
  std::optional<Membership> membership_;
  VariableStore variables_;
  KernelMaker kernel_maker_;

  std::recursive_mutex mutex_;  // Guards all that follows.
  EarlierDevices stateful_devices_;
  absl::flat_hash_set<std::string> warnings_given_;
  std::map<Request, std::unique_ptr<CompiledRun>> runs_;
};

}  // namespace sluice::internal
