// Finding all the nodes of one of TensorFlow 1's loops in a graph that has not been checked.
#pragma once

#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// Nodes go by their positions in the graph.
struct LooseFrame {
  // How many loops a node's outputs are in, counted from outside this one.
  int DepthOf(const Graph& graph, const std::string& node) const;
  // Those of its nodes, and of the frames within it, that these need. Each is after its inputs.
  absl::StatusOr<std::vector<int>> NeededBy(const Graph& graph,
                                            const std::vector<int>& roots) const;

  absl::flat_hash_map<int, int> depths;
  std::vector<int> exits;  // In the order of the graph.
};

// It knows the edges that the graph had when it was made, and must not outlive that.
class FrameFlood {
 public:
  FrameFlood(const Graph& graph, const OpRegistry& ops);

  absl::StatusOr<LooseFrame> FrameOf(int exit) const;

 private:
  // How many more loops a node's outputs are in than its inputs.
  int StepOf(int node) const;

  const Graph& graph_;
  const OpRegistry& ops_;
  std::vector<std::vector<int>> producers_;
  std::vector<std::vector<int>> consumers_;
};

}  // namespace sluice::internal
