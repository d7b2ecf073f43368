#include "placer/balanced/clusters.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sluice::internal {
namespace {

constexpr int kMostRounds = 32;
// A cluster that has this many times less work than another may join it out of turn.
constexpr double kNegligibleRatio = 32;
// What an edge weighs besides its bytes, and a cluster besides its work.
constexpr double kBytesPerEdge = 1024;
constexpr double kSecondsPerCluster = 1e-7;

}  // namespace

class Clusters::Builder {
 public:
  Builder(const Choices& choices, const Costs& costs, Clusters& result)
      : result_(result), root_(choices.num_nodes()), sets_(choices.num_nodes()) {
    std::iota(root_.begin(), root_.end(), 0);
    result_.next_.resize(root_.size(), kNoNode);
    std::vector<bool> can_move(root_.size());
    std::vector<int> consumers(root_.size());
    for (int id = 0; id < choices.num_nodes(); ++id) {
      const int leader = choices.LeaderOf(id);
      Set& set = sets_[leader];
      set.cluster.first = set.last = leader;
      set.cluster.work += costs.WorkOf(id);
      if (leader == id) can_move[id] = choices.CanMove(id);
    }
    for (const Dependency& edge : costs.dependencies()) ++consumers[edge.producer];
    for (const Dependency& edge : costs.dependencies()) {
      const int a = choices.LeaderOf(edge.producer);
      const int b = choices.LeaderOf(edge.consumer);
      if (!can_move[a] || !can_move[b]) continue;
      // A tensor crosses to a device once, however many consumers it has there.
      links_.push_back(
          {a, b, (edge.calls * edge.bytes + kBytesPerEdge) / consumers[edge.producer]});
    }
    std::vector<int> groups;
    for (int id = 0; id < choices.num_nodes(); ++id) {
      if (can_move[id]) groups.push_back(id);
    }
    Record(groups);
  }

  void Build() && {
    for (int round = 1; round <= kMostRounds; ++round) {
      CombineLinks();
      if (links_.empty()) break;
      Record(JoinNeighbors(round));
    }
    std::ranges::reverse(result_.clusters_);
  }

 private:
  struct Set {
    Cluster cluster = {.first = kNoNode, .num_groups = 1, .work = 0};
    int last = kNoNode;
    int round = 0;  // The last in which it grew.
  };
  struct Link {
    int a;
    int b;
    double bytes;
  };

  int RootOf(int leader) {
    while (root_[leader] != leader) leader = root_[leader] = root_[root_[leader]];
    return leader;
  }
  double WorkOf(int root) const { return sets_[root].cluster.work + kSecondsPerCluster; }

  // Leaves one link for each pair of neighbouring sets.
  void CombineLinks() {
    for (Link& link : links_) {
      const int a = RootOf(link.a);
      const int b = RootOf(link.b);
      link = {std::min(a, b), std::max(a, b), link.bytes};
    }
    std::erase_if(links_, [](const Link& link) { return link.a == link.b; });
    std::ranges::stable_sort(links_, {},
                             [](const Link& link) { return std::pair(link.a, link.b); });
    std::vector<Link> combined;
    for (const Link& link : links_) {
      if (!combined.empty() && combined.back().a == link.a && combined.back().b == link.b) {
        combined.back().bytes += link.bytes;
      } else {
        combined.push_back(link);
      }
    }
    links_ = std::move(combined);
  }

  // A set joins only along its heaviest link, and once in a round, so that sets grow evenly.
  // Returns the sets that have grown.
  std::vector<int> JoinNeighbors(int round) {
    std::vector<double> heaviest(root_.size());
    for (const auto& [a, b, bytes] : links_) {
      for (const int end : {a, b}) heaviest[end] = std::max(heaviest[end], bytes);
    }
    std::ranges::stable_sort(links_, std::greater(), [&](const Link& link) {
      return link.bytes / std::min(WorkOf(link.a), WorkOf(link.b));
    });
    std::vector<int> grown;
    for (const Link& link : links_) {
      int small = RootOf(link.a);
      int large = RootOf(link.b);
      if (WorkOf(small) > WorkOf(large)) std::swap(small, large);
      if (small == large || sets_[small].round == round || link.bytes < heaviest[small]) continue;
      const bool has_grown = sets_[large].round == round;
      if (has_grown && WorkOf(small) * kNegligibleRatio > WorkOf(large)) continue;
      if (!has_grown) grown.push_back(large);
      Join(large, small, round);
    }
    return grown;
  }

  void Join(int root, int other, int round) {
    Set& set = sets_[root];
    const Set& joining = sets_[other];
    result_.next_[std::exchange(set.last, joining.last)] = joining.cluster.first;
    set.cluster.num_groups += joining.cluster.num_groups;
    set.cluster.work += joining.cluster.work;
    set.round = round;
    root_[other] = root;
  }

  void Record(std::vector<int> roots) {
    std::ranges::stable_sort(roots, {}, [&](int root) { return WorkOf(root); });
    for (const int root : roots) result_.clusters_.push_back(sets_[root].cluster);
  }

  Clusters& result_;
  std::vector<int> root_;  // A union-find forest of leaders.
  std::vector<Set> sets_;  // By root.
  std::vector<Link> links_;
};

Clusters::Clusters(const Choices& choices, const Costs& costs) {
  Builder(choices, costs, *this).Build();
}

}  // namespace sluice::internal
