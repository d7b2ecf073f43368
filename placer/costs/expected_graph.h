// What a run is expected to find in a graph: the shapes that follow from its feeds, the nodes that
// the passes will fold or fuse, and the turns of its loops.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "core/typed/typed_graph.h"
#include "placer/costs/cpu_speeds.h"
#include "placer/costs/workload.h"

namespace sluice::internal {

class ExpectedGraph {
 public:
  // The first two must outlive it. With `cpu`, it also finds the shapes that the graph computes.
  ExpectedGraph(const TypedGraph& graph, const Workload& workload, CpuSpeeds* cpu);

  // A loop's variables are taken to keep the shapes with which they enter it.
  const TensorFacts& facts(Endpoint tensor) const {
    return facts_.empty() ? graph_.facts(tensor) : facts_[tensor.node][tensor.index];
  }
  bool IsInStep(int node) const {
    return workload_.is_in_step.empty() || workload_.is_in_step[node];
  }
  // Whether its outputs are the same in each step, so that the passes compute them once.
  bool IsConstant(int node) const { return is_constant_[node]; }
  // The number of nodes in the step that read the elements of its outputs.
  int CountReaders(int node) const { return readers_[node]; }
  // How often the body of the loop with this frame name runs, if its condition shows that.
  std::optional<double> TurnsOf(const std::string& frame) const;

 private:
  void InferShapesAgain(CpuSpeeds* cpu);
  void ComputeSizes(int id, CpuSpeeds& cpu);
  void ApplyFeedShapes(int id);
  void FindConstants();
  void CountTurns(int loop_cond);
  Endpoint SkipIdentities(Endpoint tensor) const;
  std::optional<double> ScalarAt(Endpoint tensor) const;
  std::optional<double> StrideOf(const TypedNode& counter) const;

  const TypedGraph& graph_;
  const Workload& workload_;
  std::vector<absl::InlinedVector<TensorFacts, 1>> facts_;  // Empty if the graph's own hold.
  std::vector<bool> is_constant_;
  std::vector<int> readers_;
  absl::flat_hash_map<absl::string_view, int> next_iterations_;  // By name.
  absl::flat_hash_map<std::string, double> turns_;               // By frame name.
};

}  // namespace sluice::internal
