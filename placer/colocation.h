// The groups of nodes that must share a device, and what each group asks for.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include <absl/container/node_hash_map.h>

#include "core/typed/typed_graph.h"
#include "placer/devices/device_name.h"

namespace sluice::internal {

inline constexpr int kNoNode = -1;

// Why two nodes are in one group.
struct Tie {
  static constexpr int kByClass = -1;

  int node;
  int other;
  int input;  // The input of `node` that is a reference or a handle from `other`, or kByClass.
};

// The requests of a group's members, merged.
struct GroupRequest {
  // Two members that `_class` joins, and whose requests differ in a part.
  struct Clash {
    int first;
    int second;
    DeviceName::Part part;
  };

  // The member that gave the narrowest part, or kNoNode.
  int asker() const;

  DeviceName name;  // Without the part that clashes, and those narrower than it.
  std::array<int, DeviceName::kNumParts> askers = {kNoNode, kNoNode, kNoNode, kNoNode, kNoNode};
  std::optional<Clash> clash;  // The widest.
};

// A group is known by one of its members, its leader.
class Colocation {
 public:
  // Fails on a request that is not a device name, unless requests are ignored.
  static absl::StatusOr<Colocation> Of(const TypedGraph& graph, bool ignore_requests);

  int leader_of(int node) const { return leader_[node]; }
  const GroupRequest& request_of(int node) const;
  // A spanning tree of each group.
  const std::vector<Tie>& ties() const { return ties_; }

  template <typename Visit>
  void ForEachMember(int node, const Visit& visit) const {
    int member = node;
    do {
      visit(member);
      member = next_member_[member];
    } while (member != node);
  }

 private:
  explicit Colocation(int num_nodes);

  int FindLeader(int node);
  void Join(const Tie& tie);
  void JoinByClass(const TypedGraph& graph);
  absl::Status MergeRequests(const TypedGraph& graph);
  void JoinByReference(const TypedGraph& graph);

  std::vector<int> leader_;
  std::vector<int> next_member_;  // Each group is a ring.
  std::vector<Tie> ties_;
  absl::node_hash_map<int, GroupRequest> requests_;  // By leader. Most groups have none.
};

}  // namespace sluice::internal
