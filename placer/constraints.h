// The devices that each node may go to. Every strategy chooses among these.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "placer/colocation.h"
#include "placer/devices/device.h"

namespace sluice::internal {

// A device is known by its position in the list of devices.
inline constexpr int kNoDevice = -1;

// The devices of stateful nodes that earlier runs placed, by node name.
using EarlierDevices = absl::flat_hash_map<std::string, int>;

// A group's device, and why it got it.
struct Choice {
  enum class Reason : uint8_t {
    kPriority,          // Nothing stood in the way of the first device.
    kRequest,           // `node` asked for it.
    kEarlierRun,        // `node` is stateful, and was there already.
    kNoKernel,          // `passed_over` comes first, but cannot run `node`.
    kFollowsInput,      // `node` looks only at the shape of a tensor that is there.
    kFollowsConsumers,  // `node` is a generator, and its consumers are there.
    kKeepsType,         // `node` would follow to `passed_over`, if that were of the same type.
    kBalance,           // The step is predicted to be shorter with `node` there.
    kMemory,            // With the simple placement, some device would run out of memory.
    kPlannedAhead,      // `node` was put there for the sake of the graph's main step.
  };

  int device = kNoDevice;
  Reason reason = Reason::kPriority;
  int node = kNoNode;  // A member of the group.
  int passed_over = kNoDevice;
};

struct ConstraintOptions {
  bool soft_placement = false;
  bool clear_devices = false;
};

class Constraints {
 public:
  // `devices` are in order of priority. They and `graph` must outlive the result. If a group can go
  // nowhere, the error gives its members, what each demands, and the ways out.
  static absl::StatusOr<Constraints> Of(const TypedGraph& graph,
                                        absl::Span<const PlacerDevice> devices,
                                        const ConstraintOptions& options = {},
                                        const EarlierDevices& earlier = {});

  const TypedGraph& graph() const { return *graph_; }
  int num_nodes() const { return static_cast<int>(graph_->nodes.size()); }
  absl::Span<const PlacerDevice> devices() const { return devices_; }
  int num_devices() const { return static_cast<int>(devices_.size()); }
  const ConstraintOptions& options() const { return options_; }
  const Colocation& groups() const { return groups_; }

  bool Allows(int node, int device) const { return is_candidate_[Cell(node, device)]; }
  // The first device that the group of `node` may go to.
  const Choice& first_choice(int node) const { return first_choices_[groups_.leader_of(node)]; }

  // Why no device that `request` admits can take the group of `node`.
  std::string DescribeObstacle(int node, const DeviceName& request) const;

 private:
  Constraints(const TypedGraph& graph, absl::Span<const PlacerDevice> devices,
              const ConstraintOptions& options, Colocation groups);

  size_t Cell(int node, int device) const {
    return (groups_.leader_of(node) * devices_.size()) + device;
  }
  bool HasKernel(int node, int device) const;
  int FindMemberWithoutKernel(int node, int device) const;
  absl::Status Constrain(int leader, const EarlierDevices& earlier);
  Choice MarkCandidates(int leader, const DeviceName& request, int asker);
  absl::Status Conflict(int node, absl::string_view problem, absl::string_view ways_out) const;

  const TypedGraph* graph_;
  absl::Span<const PlacerDevice> devices_;
  ConstraintOptions options_;
  Colocation groups_;
  std::vector<bool> is_candidate_;     // By leader and device.
  std::vector<Choice> first_choices_;  // By leader.
};

}  // namespace sluice::internal
