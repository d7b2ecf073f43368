// Which task saves and restores what, when a graph is spread over a cluster.
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "session/session_state.h"

namespace sluice::internal {

// The node that gives a tensor, by way of any calls. `tensor` is in a pruned graph, so its node
// exists and is on no cycle.
std::string SourceOf(const Graph& graph, TensorName tensor);

// Which task of a cluster owns each variable and table, and the nodes of the model's saver that
// read or write them. Empty in a single process, and for replicas.
class VariableOwners {
 public:
  // Places the variables that no run has placed yet. Every task must call it.
  static absl::StatusOr<VariableOwners> Of(SessionState& session);

  bool IsHere(const std::string& node) const { return RankOf(node, kNobody) == rank_; }
  bool IsElsewhere(const std::string& node) const { return RankOf(node, rank_) != rank_; }
  // What no task owns, the first task saves.
  bool Saves(const std::string& node) const { return RankOf(node, 0) == rank_; }

 private:
  static constexpr int kNobody = -1;

  int RankOf(const std::string& node, int otherwise) const {
    const auto found = ranks_.find(node);
    return found == ranks_.end() ? otherwise : found->second;
  }

  int rank_ = 0;
  absl::flat_hash_map<std::string, int> ranks_;
};

}  // namespace sluice::internal
