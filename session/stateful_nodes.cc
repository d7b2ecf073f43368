#include "session/stateful_nodes.h"

#include <algorithm>

#include "core/state/variable_store.h"

namespace sluice::internal {

EarlierDevices StatefulNodes::DevicesIn(const TypedGraph& graph) const {
  EarlierDevices earlier;
  const std::scoped_lock lock(mutex_);
  for (const TypedNode& node : graph.nodes) {
    if (!node.op->is_stateful) continue;
    if (const auto found = devices_.find(node.name); found != devices_.end())
      earlier.insert(*found);
  }
  return earlier;
}

bool StatefulNodes::Settle(const EarlierDevices& devices) {
  const std::scoped_lock lock(mutex_);
  const auto is_elsewhere = [&](const auto& entry) {
    const auto found = devices_.find(entry.first);
    return found != devices_.end() && found->second != entry.second;
  };
  if (std::ranges::any_of(devices, is_elsewhere)) return false;
  devices_.insert(devices.begin(), devices.end());
  return true;
}

int StatefulNodes::DeviceOf(const std::string& node) const {
  const std::scoped_lock lock(mutex_);
  return devices_.at(node);
}

void StatefulNodes::Refuse(const Node& node, const absl::Status& reason) {
  const std::scoped_lock lock(mutex_);
  refusals_.emplace(VariableStore::SharedName(node.name, node.attrs), reason);
}

StatefulNodes::Refusals StatefulNodes::Lift(absl::StatusCode code) {
  const std::scoped_lock lock(mutex_);
  Refusals lifted = refusals_;
  absl::erase_if(lifted, [&](const auto& entry) { return entry.second.code() != code; });
  absl::erase_if(refusals_, [&](const auto& entry) { return entry.second.code() == code; });
  return lifted;
}

void StatefulNodes::Reinstate(const Refusals& refusals) {
  const std::scoped_lock lock(mutex_);
  refusals_.insert(refusals.begin(), refusals.end());
}

absl::Status StatefulNodes::CheckAreUsable(const TypedGraph& graph) const {
  const std::scoped_lock lock(mutex_);
  if (refusals_.empty()) return absl::OkStatus();
  for (const TypedNode& node : graph.nodes) {
    if (!node.op->is_stateful) continue;
    const auto found = refusals_.find(VariableStore::SharedName(node.name, node.attrs));
    if (found != refusals_.end()) return WithContext(node.Describe(), found->second);
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
