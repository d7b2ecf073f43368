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

GroupRequest RequestOfNode(int node, const DeviceName& request) {
  GroupRequest merged;
  merged.name = request;
  for (int part = 0; part < kNumParts; ++part) {
    if (!request.parts[part].empty()) merged.askers[part] = node;
  }
  return merged;
}

std::optional<GroupRequest::Clash> FindClash(const GroupRequest& a, const GroupRequest& b) {
  for (const DeviceName::Part part : {kJob, kReplica, kTask, kType, kIndex}) {
    const std::string& first = a.name.parts[part];
    const std::string& second = b.name.parts[part];
    if (!first.empty() && !second.empty() && first != second) {
      return GroupRequest::Clash{a.askers[part], b.askers[part], part};
    }
  }
  return std::nullopt;
}

// Fills the parts that `merged` leaves open.
void Complete(GroupRequest& merged, const GroupRequest& other) {
  for (int part = 0; part < kNumParts; ++part) {
    if (!merged.name.parts[part].empty()) continue;
    merged.name.parts[part] = other.name.parts[part];
    merged.askers[part] = other.askers[part];
  }
}

void NoteClash(GroupRequest& merged, const std::optional<GroupRequest::Clash>& clash) {
  if (clash && (!merged.clash || clash->part < merged.clash->part)) merged.clash = clash;
}

}  // namespace

int GroupRequest::asker() const {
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

const GroupRequest& Colocation::request_of(int node) const {
  static const GroupRequest& none = *new GroupRequest;
  const auto found = requests_.find(leader_[node]);
  return found == requests_.end() ? none : found->second;
}

int Colocation::FindLeader(int node) {
  while (leader_[node] != node) node = leader_[node] = leader_[leader_[node]];
  return node;
}

// The side of `tie.other` keeps its leader, and on a clash its request.
void Colocation::Join(const Tie& tie) {
  const int follower = FindLeader(tie.node);
  const int leader = FindLeader(tie.other);
  if (follower == leader) return;
  leader_[follower] = leader;
  std::swap(next_member_[follower], next_member_[leader]);
  ties_.push_back(tie);
  if (const auto joining = requests_.extract(follower)) {
    GroupRequest& merged = requests_[leader];
    if (!FindClash(merged, joining.mapped())) Complete(merged, joining.mapped());
    NoteClash(merged, joining.mapped().clash);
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
    const GroupRequest own = RequestOfNode(id, *request);
    GroupRequest& merged = requests_[FindLeader(id)];
    NoteClash(merged, FindClash(merged, own));
    Complete(merged, own);
  }
  // Parts are dropped last, so that the result does not depend on the order of the members.
  for (auto& [leader, merged] : requests_) {
    for (int part = merged.clash ? merged.clash->part : kNumParts; part < kNumParts; ++part) {
      merged.name.parts[part].clear();
      merged.askers[part] = kNoNode;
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
