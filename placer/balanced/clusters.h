// Sets of nodes that are worth moving together: a layer with its weights, a branch, a whole tower.
#pragma once

#include <vector>

#include <absl/types/span.h>

#include "placer/balanced/choices.h"
#include "placer/costs/costs.h"

namespace sluice::internal {

// The colocation groups that can move are joined in rounds, each with the neighbour with which it
// exchanges most for its size. Every set that arises on the way is a cluster, so clusters nest.
class Clusters {
 public:
  Clusters(const Choices& choices, const Costs& costs);

  struct Cluster {
    int first;  // A leader.
    int num_groups;
    double work;  // In seconds of one core.
  };

  // Those of the last round come first, and single groups last.
  absl::Span<const Cluster> all() const { return clusters_; }

  template <typename Visit>
  void ForEachLeader(const Cluster& cluster, const Visit& visit) const {
    int leader = cluster.first;
    for (int i = 0; i < cluster.num_groups; ++i, leader = next_[leader]) visit(leader);
  }

 private:
  class Builder;

  std::vector<Cluster> clusters_;
  // Joining two clusters appends one's list of leaders to the other's, so both lists stay whole.
  std::vector<int> next_;
};

}  // namespace sluice::internal
