#include "placer/colocation.h"

#include <numeric>
#include <ranges>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/strip.h>

#include "core/graph/annotations.h"

namespace sluice::internal {
namespace {

using enum DeviceName::Part;

Demand DemandOf(int node, const DeviceName& request) {
  Demand demand;
  demand.name = request;
  for (int part = 0; part < kNumParts; ++part) {
    if (!request.parts[part].empty()) demand.askers[part] = node;
  }
  return demand;
}

std::optional<Demand::Clash> FindClash(const Demand& a, const Demand& b) {
  for (const DeviceName::Part part : {kJob, kReplica, kTask, kType, kIndex}) {
    const std::string& first = a.name.parts[part];
    const std::string& second = b.name.parts[part];
    if (!first.empty() && !second.empty() && first != second) {
      return Demand::Clash{a.askers[part], b.askers[part], part};
    }
  }
  return std::nullopt;
}

// Fills the parts that `demand` leaves open.
void Complete(Demand& demand, const Demand& other) {
  for (int part = 0; part < kNumParts; ++part) {
    if (!demand.name.parts[part].empty()) continue;
    demand.name.parts[part] = other.name.parts[part];
    demand.askers[part] = other.askers[part];
  }
}

void NoteClash(Demand& demand, const std::optional<Demand::Clash>& clash) {
  if (clash && (!demand.clash || clash->part < demand.clash->part)) demand.clash = clash;
}

}  // namespace

int Demand::asker() const {
  for (const int node : std::views::reverse(askers)) {
    if (node != kNoNode) return node;
  }
  return kNoNode;
}

Colocation::Colocation(int num_nodes) : leader_(num_nodes) {
  std::iota(leader_.begin(), leader_.end(), 0);
  next_member_ = leader_;
}

absl::StatusOr<Colocation> Colocation::Of(const TypedGraph& graph, bool ignore_requests) {
  Colocation groups(static_cast<int>(graph.nodes.size()));
  groups.JoinByClass(graph);
  if (!ignore_requests) SLUICE_RETURN_IF_ERROR(groups.MergeRequests(graph));
  groups.JoinByReference(graph);
  for (int id = 0; id < std::ssize(graph.nodes); ++id) groups.leader_[id] = groups.FindLeader(id);
  return groups;
}

const Demand& Colocation::demand_of(int node) const {
  static const Demand& none = *new Demand;
  const auto found = demands_.find(leader_[node]);
  return found == demands_.end() ? none : found->second;
}

int Colocation::FindLeader(int node) {
  while (leader_[node] != node) node = leader_[node] = leader_[leader_[node]];
  return node;
}

// The side of `tie.other` keeps its leader, and on a clash its demand.
void Colocation::Join(const Tie& tie) {
  const int follower = FindLeader(tie.node);
  const int leader = FindLeader(tie.other);
  if (follower == leader) return;
  leader_[follower] = leader;
  std::swap(next_member_[follower], next_member_[leader]);
  ties_.push_back(tie);
  if (const auto joining = demands_.extract(follower)) {
    Demand& demand = demands_[leader];
    if (!FindClash(demand, joining.mapped())) Complete(demand, joining.mapped());
    NoteClash(demand, joining.mapped().clash);
  }
}

void Colocation::JoinByClass(const TypedGraph& graph) {
  std::vector<std::pair<int, absl::string_view>> mentions;
  // A name that no node has stands for the first node that mentions it.
  absl::flat_hash_map<absl::string_view, int> node_by_name;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const auto* entries =
        graph.nodes[id].attrs.get_if<std::vector<std::string>>(annotation::kColocations);
    if (entries == nullptr) continue;
    for (absl::string_view name : *entries) {
      if (!absl::ConsumePrefix(&name, annotation::kColocationPrefix)) continue;
      mentions.emplace_back(id, name);
      node_by_name.try_emplace(name, id);
    }
  }
  if (mentions.empty()) return;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const auto found = node_by_name.find(graph.nodes[id].name);
    if (found != node_by_name.end()) found->second = id;
  }
  for (const auto& [id, name] : mentions) Join({id, node_by_name[name], Tie::kByClass});
}

absl::Status Colocation::MergeRequests(const TypedGraph& graph) {
  absl::flat_hash_map<absl::string_view, absl::StatusOr<DeviceName>> parsed;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    if (node.requested_device.empty()) continue;
    const auto [entry, is_new] = parsed.try_emplace(node.requested_device);
    absl::StatusOr<DeviceName>& request = entry->second;
    if (is_new) request = DeviceName::Parse(node.requested_device);
    if (!request.ok()) return WithContext(node.Describe(), request.status());
    const Demand own = DemandOf(id, *request);
    Demand& demand = demands_[FindLeader(id)];
    NoteClash(demand, FindClash(demand, own));
    Complete(demand, own);
  }
  // Parts are dropped last, so that the result does not depend on the order of the members.
  for (auto& [leader, demand] : demands_) {
    for (int part = demand.clash ? demand.clash->part : kNumParts; part < kNumParts; ++part) {
      demand.name.parts[part].clear();
      demand.askers[part] = kNoNode;
    }
  }
  return absl::OkStatus();
}

void Colocation::JoinByReference(const TypedGraph& graph) {
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (node.input_ports[i].is_state()) Join({id, node.inputs[i].node, i});
    }
  }
}

}  // namespace sluice::internal
