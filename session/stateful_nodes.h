// What a session remembers about its stateful nodes from one plan to the next.
#pragma once

#include <mutex>
#include <string>

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>
#include <absl/types/span.h>

#include "core/typed/typed_graph.h"
#include "placer/constraints.h"

namespace sluice::internal {

// Safe to use from many threads.
class StatefulNodes {
 public:
  using Refusals = absl::flat_hash_map<std::string, absl::Status>;  // By shared name.

  // A stateful node stays on the device where it was first placed. These are such nodes of `graph`.
  EarlierDevices DevicesIn(const TypedGraph& graph) const;
  // Records the devices of a plan's stateful nodes. If another thread has put one of them elsewhere
  // meanwhile, it records none and returns false.
  bool Settle(const EarlierDevices& devices);
  // The node must have been placed.
  int DeviceOf(const std::string& node) const;

  // From now on, a graph that has the variable or the table of this node fails with `reason`.
  void Refuse(const Node& node, const absl::Status& reason);
  // Takes back the refusals whose reason has this code, and returns them.
  Refusals Lift(absl::StatusCode code);
  void Reinstate(const Refusals& refusals);
  absl::Status CheckAreUsable(const TypedGraph& graph) const;

 private:
  mutable std::mutex mutex_;
  EarlierDevices devices_;
  Refusals refusals_;
};

}  // namespace sluice::internal
