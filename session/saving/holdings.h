// Which task saves and restores what, when a graph is spread over a cluster.
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>

#include "session/session_state.h"

namespace sluice::internal {

// A task holds its variables and tables, and the nodes of the model's saver that read or write
// them. Where a graph is not spread, nothing is anywhere in particular.
class Holdings {
 public:
  // Places the variables that no run has placed yet. Every task must call it.
  static absl::StatusOr<Holdings> Of(SessionState& session);

  bool IsHere(const std::string& node) const { return RankOf(node, kNobody) == rank_; }
  bool IsElsewhere(const std::string& node) const { return RankOf(node, rank_) != rank_; }
  // What nobody holds, the first task saves.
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
