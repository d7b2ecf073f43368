// The stages from a request to a program. Each is a function of its arguments, takes no lock for
// longer than a lookup, and costs what the pruned graph does. The balanced strategy is the
// exception: it measures this machine, and looks at the whole graph once.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/resolve.h"
#include "placer/simple_placer.h"
#include "session/compile/kernel_maker.h"
#include "session/compile/partition.h"
#include "session/compile/program.h"
#include "session/compile/strategy.h"
#include "sluice/session.h"

namespace sluice::internal {

// This task's part of a placed graph.
struct OwnPart {
  PartitionedGraph graph;
  std::string traffic;  // Equal on tasks whose parts fit together.
};

class Compiler {
 public:
  // `graph` has been lowered, and `options` has its registries set. All must outlive the compiler.
  Compiler(const Graph& graph, const SessionOptions& options, KernelMaker& kernels);

  // Must be told of the nodes that are added to the graph.
  void NoteNodes(absl::Span<const Node> nodes);
  // Until this is so, programs rely on the shapes that reference variables are declared with.
  bool references_may_change_shape() const { return references_may_change_shape_; }

  absl::StatusOr<TypedGraph> Resolve(const Request& request) const;
  absl::StatusOr<Placement> Place(const TypedGraph& graph, const EarlierDevices& earlier) const;
  absl::StatusOr<OwnPart> Partition(TypedGraph graph, std::vector<int> device_of) const;
  absl::StatusOr<PartitionedGraph> Optimize(PartitionedGraph graph,
                                            const Assumptions& assumptions) const;
  // The thread that runs the program counts as one of `callers_device`: by default, the first CPU.
  absl::StatusOr<std::shared_ptr<const Program>> Assemble(
      PartitionedGraph graph, std::optional<int> callers_device = {}) const;

  const Planner& planner() const { return planner_; }

 private:
  const Graph& graph_;
  const SessionOptions& options_;
  KernelMaker& kernels_;
  const Planner planner_;
  std::atomic<bool> references_may_change_shape_ = false;
};

}  // namespace sluice::internal
