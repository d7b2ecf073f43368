// A placed request, and the programs that it is compiled to.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/runtime/executor.h"
#include "session/kernel_maker.h"
#include "session/partition.h"
#include "session/passes/variables.h"

namespace sluice::internal {

class SessionState;

// A graph with its kernels, ready to run.
struct Program {
  const TypedGraph& graph() const { return executor.plan().graph; }

  std::vector<int> device_of;  // For each node.
  Executor executor;
};

// A step of the trace is a node of the program's graph.
struct TracedRun {
  std::shared_ptr<const Program> program;
  Trace trace;
};

// It optimises on first use, when the shapes of the feeds and the values of the variables are
// known, and again when those change. Many threads may run it at once.
class CompiledRun {
 public:
  // Fails if a node has no kernel. All tasks of a cluster give it the same `number`.
  static absl::StatusOr<std::unique_ptr<CompiledRun>> Create(SessionState& session,
                                                             PartitionedGraph placed,
                                                             int64_t number);

  absl::StatusOr<std::vector<Tensor>> Run(absl::Span<const Tensor> feeds,
                                          TracedRun* traced = nullptr) const;

  // As the user wrote it, with _Send and _Recv nodes.
  const PartitionedGraph& placed() const { return placed_; }
  const DeviceName& device(int number) const;

 private:
  // The programs for one set of values of the read-only variables, or for any.
  struct Family {
    PartitionedGraph simplified;
    std::vector<std::pair<std::vector<Shape>, std::shared_ptr<const Program>>> by_feed_shapes = {};
    std::shared_ptr<const Program> general = {};
    PreparedKernels kernels = {};
  };

  CompiledRun(SessionState& session, PartitionedGraph placed, int64_t number);

  absl::StatusOr<std::vector<Tensor>> RunHere(absl::Span<const Tensor> feeds, TracedRun* traced,
                                              Link* link) const;
  absl::StatusOr<std::shared_ptr<const Program>> ProgramFor(absl::Span<const Tensor> feeds) const;
  Family& CurrentFamily() const;
  GraphEditor Edit(PartitionedGraph graph) const;
  absl::StatusOr<std::shared_ptr<const Program>> Assemble(PartitionedGraph graph,
                                                          PreparedKernels* prepared) const;

  SessionState& session_;
  const PartitionedGraph placed_;
  const int64_t number_;  // With the count of its runs, what a cluster calls a run.
  mutable std::atomic<int64_t> num_runs_ = 0;
  VariablesByNode read_only_;
  std::shared_ptr<const Program> unoptimized_;  // If set, it is the only one.

  mutable std::mutex mutex_;  // Guards all that follows.
  mutable std::optional<Family> with_variables_;
  mutable std::optional<Family> with_constants_;
  mutable std::optional<uint64_t> last_changes_;  // The sum of the read-only variables' counts.
  mutable int runs_until_folding_ = 0;
};

}  // namespace sluice::internal
