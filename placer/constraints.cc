#include "placer/constraints.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

using enum Choice::Reason;

constexpr size_t kMostMembersListed = 20;

std::string WaysOut(bool soft_placement_helps) {
  return absl::StrCat(
      "Change the request, ",
      soft_placement_helps ? "let another device stand in (--soft-placement), " : "",
      "or drop all requests (--clear-devices).");
}

}  // namespace

Constraints::Constraints(const TypedGraph& graph, absl::Span<const PlacerDevice> devices,
                         const ConstraintOptions& options, Colocation groups)
    : graph_(&graph),
      devices_(devices),
      options_(options),
      groups_(std::move(groups)),
      is_candidate_(graph.nodes.size() * devices.size()),
      first_choices_(graph.nodes.size()) {}

absl::StatusOr<Constraints> Constraints::Of(const TypedGraph& graph,
                                            absl::Span<const PlacerDevice> devices,
                                            const ConstraintOptions& options,
                                            const EarlierDevices& earlier) {
  SLUICE_ASSIGN_OR_RETURN(Colocation groups, Colocation::Of(graph, options.clear_devices));
  Constraints constraints(graph, devices, options, std::move(groups));
  for (int id = 0; id < constraints.num_nodes(); ++id) {
    if (constraints.groups_.leader_of(id) != id) continue;
    SLUICE_RETURN_IF_ERROR(constraints.Constrain(id, earlier));
  }
  return constraints;
}

bool Constraints::HasKernel(int node, int device) const {
  const bool is_feed = node < graph_->num_feeds;
  return is_feed ? devices_[device].is_cpu() : devices_[device].CanRun(graph_->nodes[node]);
}

int Constraints::FindMemberWithoutKernel(int node, int device) const {
  int found = kNoNode;
  groups_.ForEachMember(node, [&](int member) {
    if (found == kNoNode && !HasKernel(member, device)) found = member;
  });
  return found;
}

absl::Status Constraints::Constrain(int leader, const EarlierDevices& earlier) {
  const auto& nodes = graph_->nodes;
  const GroupRequest& merged = groups_.request_of(leader);
  if (const auto& clash = merged.clash) {
    const bool can_soften = clash->part >= DeviceName::kType;
    if (!can_soften || !options_.soft_placement) {
      return Conflict(clash->first,
                      absl::StrFormat("it must share a device with %s, but their requests clash",
                                      nodes[clash->second].Describe()),
                      WaysOut(can_soften));
    }
  }

  std::vector<std::pair<int, int>> residents;  // Device and node.
  groups_.ForEachMember(leader, [&](int member) {
    if (!nodes[member].op->is_stateful) return;
    const auto found = earlier.find(nodes[member].name);
    if (found != earlier.end()) residents.emplace_back(found->second, member);
  });
  Choice& choice = first_choices_[leader];
  if (!residents.empty()) {
    const auto [first, last] = std::ranges::minmax(residents);
    const DeviceName& home = devices_[first.first].name;
    if (first.first != last.first) {
      return Conflict(first.second,
                      absl::StrFormat("an earlier run put it on %s and %s on %s, but this run "
                                      "needs them on one device",
                                      home.ToShortString(), nodes[last.second].Describe(),
                                      devices_[last.first].name.ToShortString()),
                      "Make both ask for the same device.");
    }
    choice = MarkCandidates(leader, home, first.second);
    choice.reason = kEarlierRun;
    if (choice.device != kNoDevice) return absl::OkStatus();
    return Conflict(first.second, "an earlier run placed it, but " + DescribeObstacle(leader, home),
                    "");
  }

  choice = MarkCandidates(leader, merged.name, merged.asker());
  if (choice.device != kNoDevice) return absl::OkStatus();
  choice = MarkCandidates(leader, merged.name.WithoutDevice(), kNoNode);
  const bool can_soften = choice.device != kNoDevice;
  if (can_soften && options_.soft_placement) return absl::OkStatus();
  if (merged.asker() == kNoNode) {
    return Conflict(choice.node, DescribeObstacle(leader, merged.name), "");
  }
  return Conflict(merged.asker(),
                  absl::StrFormat("it asks for %s, but %s", merged.name.ToString(),
                                  DescribeObstacle(leader, merged.name)),
                  WaysOut(can_soften));
}

Choice Constraints::MarkCandidates(int leader, const DeviceName& request, int asker) {
  Choice choice = {.reason = kPriority, .node = leader};
  if (asker != kNoNode && request != request.WithoutDevice()) {
    choice = {.reason = kRequest, .node = asker};
  }
  for (int device = 0; device < num_devices(); ++device) {
    if (!request.Admits(devices_[device].name)) continue;
    const int lacking = FindMemberWithoutKernel(leader, device);
    is_candidate_[Cell(leader, device)] = lacking == kNoNode;
    if (choice.device != kNoDevice) continue;
    if (lacking == kNoNode) {
      choice.device = device;
    } else if (choice.reason != kNoKernel) {
      choice = {.reason = kNoKernel, .node = lacking, .passed_over = device};
    }
  }
  return choice;
}

std::string Constraints::DescribeObstacle(int node, const DeviceName& request) const {
  std::vector<std::string> names;
  std::vector<std::string> obstacles;
  for (int device = 0; device < num_devices(); ++device) {
    names.push_back(devices_[device].name.ToShortString());
    if (!request.Admits(devices_[device].name)) continue;
    const int lacking = FindMemberWithoutKernel(node, device);
    if (lacking == kNoNode) continue;
    obstacles.push_back(DescribeMissingKernel(devices_[device], graph_->nodes[lacking]));
  }
  if (obstacles.empty()) return "there is no such device, only " + ListOf(names, "and", 8);
  return ListOf(obstacles, "and", 4);
}

absl::Status Constraints::Conflict(int node, absl::string_view problem,
                                   absl::string_view ways_out) const {
  struct Member {
    int id;
    std::vector<std::string> demands;
  };
  std::vector<Member> members;
  groups_.ForEachMember(node, [&](int id) {
    std::vector<std::string> demands;
    const std::string& request = graph_->nodes[id].requested_device;
    if (!request.empty() && !options_.clear_devices) demands.push_back("asks for " + request);
    std::vector<std::string> unable;
    for (int device = 0; device < num_devices(); ++device) {
      if (!HasKernel(id, device)) unable.push_back(devices_[device].name.ToShortString());
    }
    if (!unable.empty()) demands.push_back("has no kernel on " + ListOf(unable, "or", 4));
    members.push_back({id, std::move(demands)});
  });
  std::ranges::sort(members, {},
                    [](const Member& m) { return std::pair(m.demands.empty(), m.id); });

  std::string message = absl::StrCat(graph_->nodes[node].Describe(), ": ", problem, ".");
  if (members.size() > 1) {
    absl::StrAppend(&message, "\nThese ", members.size(), " nodes must share a device:");
    for (const auto& [id, demands] : absl::MakeSpan(members).subspan(0, kMostMembersListed)) {
      absl::StrAppend(&message, "\n  ", graph_->nodes[id].Describe(), " ",
                      demands.empty() ? "can go anywhere" : ListOf(demands));
    }
    if (members.size() > kMostMembersListed) {
      absl::StrAppend(&message, "\n  and ", members.size() - kMostMembersListed, " more");
    }
  }
  if (!ways_out.empty()) absl::StrAppend(&message, "\n", ways_out);
  return absl::InvalidArgumentError(message);
}

}  // namespace sluice::internal
