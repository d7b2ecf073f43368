// What a session shares with its plans: the graph, the devices, the limits and the state.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string>

#include <absl/container/flat_hash_set.h>
#include <absl/status/statusor.h>

#include "core/state/variable_store.h"
#include "core/threads/run_limits.h"
#include "session/cluster/membership.h"
#include "session/compile/compiler.h"
#include "session/services/services.h"
#include "session/stateful_nodes.h"
#include "sluice/session.h"
#include "storage/mapped_file.h"

namespace sluice::internal {

// Safe to use from many threads.
class Runtime {
 public:
  static absl::StatusOr<std::shared_ptr<Runtime>> Create(Graph graph, SessionOptions options);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  // With calls and control flow spelled out. While another thread may call Extend, its nodes and
  // functions may be read only under HoldGraph.
  const Graph& graph() const { return graph_; }
  [[nodiscard]] std::shared_lock<std::shared_mutex> HoldGraph() const {
    return std::shared_lock(graph_mutex_);
  }
  // Adds nodes, which may read those that are there, and the functions that they call. If a name is
  // taken, it adds nothing.
  absl::Status Extend(Graph more);

  absl::StatusOr<TypedGraph> Resolve(const Request& request) const {
    const auto held = HoldGraph();
    return compiler_.Resolve(request);
  }

  const SessionOptions& options() const { return options_; }
  const DeviceSet& devices() const { return devices_; }
  const Compiler& compiler() const { return compiler_; }
  Limits& limits() { return limits_; }
  Services& services() { return services_; }
  VariableStore& variables() { return variables_; }
  MappedFiles& mapped_files() { return mapped_files_; }
  KernelMaker& kernel_maker() { return kernel_maker_; }
  StatefulNodes& stateful_nodes() { return stateful_nodes_; }
  // Null unless there are other tasks.
  Membership* membership() { return membership_ ? &*membership_ : nullptr; }

  // Gives each warning once.
  void Warn(absl::string_view warning);

 private:
  Runtime(Graph graph, SessionOptions options, DeviceSet devices);

  const SessionOptions options_;
  DeviceSet devices_;
  Limits limits_;
  mutable std::shared_mutex graph_mutex_;
  Graph graph_;
  std::optional<Membership> membership_;
  Services services_;
  VariableStore variables_;
  MappedFiles mapped_files_;
  KernelMaker kernel_maker_;
  StatefulNodes stateful_nodes_;
  Compiler compiler_;

  std::mutex warnings_mutex_;
  absl::flat_hash_set<std::string> warnings_given_;
};

}  // namespace sluice::internal
