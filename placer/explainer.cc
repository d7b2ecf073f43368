#include "placer/explainer.h"

#include <absl/strings/str_cat.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

using enum Choice::Reason;

constexpr int kLongestChain = 6;

}  // namespace

Explainer::Explainer(const Constraints& constraints, const Placement& placement)
    : constraints_(constraints), placement_(placement), steps_(placement.size()) {
  TraceTies();
  for (int id = 0; id < constraints.num_nodes(); ++id) {
    if (constraints.groups().leader_of(id) != id) continue;
    if (std::string text = DescribeSoftening(id); !text.empty()) softenings_[id] = std::move(text);
  }
}

// Walks each group's tree outwards from the member that decided.
void Explainer::TraceTies() {
  std::vector<absl::InlinedVector<const Tie*, 2>> ties_of(steps_.size());
  for (const Tie& tie : constraints_.groups().ties()) {
    ties_of[tie.node].push_back(&tie);
    ties_of[tie.other].push_back(&tie);
  }
  std::vector<int> stack;
  for (int id = 0; id < constraints_.num_nodes(); ++id) {
    if (placement_[id].node == id) stack.push_back(id);
  }
  while (!stack.empty()) {
    const int node = stack.back();
    stack.pop_back();
    for (const Tie* tie : ties_of[node]) {
      if (tie == steps_[node].tie) continue;
      stack.push_back(tie->node == node ? tie->other : tie->node);
      steps_[stack.back()] = {.tie = tie, .next = node, .distance = steps_[node].distance + 1};
    }
  }
}

std::string Explainer::Explain(int node) const {
  const Choice& choice = placement_[node];
  const std::string chain = choice.reason == kPriority ? "" : DescribeChain(node);
  const auto softening = softenings_.find(constraints_.groups().leader_of(node));
  return absl::StrCat(
      chain, DescribeChoice(choice, !chain.empty()),
      softening != softenings_.end() ? softening->second : DescribeOverruledRequest(node));
}

std::string Explainer::DescribeChain(int node) const {
  std::string text;
  for (int length = 1; steps_[node].tie != nullptr; node = steps_[node].next, ++length) {
    const auto& [tie, next, distance] = steps_[node];
    absl::StrAppend(&text, length > 1 ? ", which is " : "", "colocated with ");
    if (length == kLongestChain && distance > 1) {
      return absl::StrCat(text, NodeAt(placement_[node].node).name, " through ",
                          CountOf(distance - 1, "other node"));
    }
    absl::StrAppend(
        &text, NodeAt(next).name,
        tie->input == Tie::kByClass
            ? " by _class"
            : absl::StrCat(tie->node == node ? " through input " : " as its input ", tie->input));
  }
  return text;
}

std::string Explainer::DescribeChoice(const Choice& choice, bool ends_chain) const {
  const TypedNode& node = NodeAt(choice.node);
  const char* subject = ends_chain ? ", which " : "";
  const std::string device = NameOf(choice.device).ToShortString();
  switch (choice.reason) {
    case kPriority:
      return absl::StrCat("nothing keeps it from ", device, ", the first device");
    case kRequest:
      return absl::StrCat(subject, "asked for ", node.requested_device);
    case kEarlierRun:
      return absl::StrCat(subject, "is stateful, and stays where an earlier run put it");
    case kNoKernel:
      return absl::StrCat(ends_chain ? ", and " : "", CauseOf(choice.node));
    case kFollowsInput:
      return absl::StrCat(subject, "needs only the shape of ", NodeAt(node.inputs[0].node).name,
                          ", and goes where that is");
    case kFollowsConsumers:
      return absl::StrCat(subject, "has no input, and goes where its consumers are");
    case kKeepsType:
      return absl::StrCat(subject, "would follow its ", IsGenerator(node) ? "consumers" : "input",
                          " to ", NameOf(choice.passed_over).ToShortString(),
                          ", but the heuristics keep the type of its first choice, ", device);
    case kBalance:
      return absl::StrCat(subject, "was moved to ", device, " to shorten the predicted step");
    case kMemory:
      return absl::StrCat(subject, "was moved to ", device, " so that the step fits in memory");
    case kPlannedAhead:
      return absl::StrCat(subject, "was put on ", device, " to balance the graph's main step");
  }
  return "";
}

std::string Explainer::CauseOf(int node) const {
  const Choice& choice = placement_[node];
  switch (choice.reason) {
    case kPriority:
      return absl::StrCat(NameOf(choice.device).ToShortString(), " is the first device");
    case kRequest:
      return "requests for " + constraints_.groups().request_of(node).name.ToString();
    case kEarlierRun:
      return "an earlier run placed it";
    case kNoKernel:
      return DescribeMissingKernel(constraints_.devices()[choice.passed_over], NodeAt(choice.node));
    case kFollowsInput:
      return "Shape, Size and Rank follow their input";
    case kFollowsConsumers:
      return "generators follow their consumers";
    case kKeepsType:
      return "the heuristics keep the type of device";
    case kBalance:
    case kPlannedAhead:
      return "balancing";
    case kMemory:
      return "limits on memory";
  }
  return "";
}

std::string Explainer::DescribeSoftening(int leader) const {
  const GroupRequest& merged = constraints_.groups().request_of(leader);
  const Choice& choice = placement_[leader];
  std::string text;
  if (merged.clash) {
    absl::StrAppend(&text, "; soft placement set aside the requests of ",
                    NodeAt(merged.clash->first).name, " and ", NodeAt(merged.clash->second).name,
                    ", which clash");
  }
  if (choice.reason != kEarlierRun && !merged.name.Admits(NameOf(choice.device))) {
    absl::StrAppend(&text, "; soft placement set aside the request of ",
                    NodeAt(merged.asker()).name, " for ", merged.name.ToString(), ", since ",
                    constraints_.DescribeObstacle(leader, merged.name));
  }
  return text;
}

std::string Explainer::DescribeOverruledRequest(int node) const {
  const std::string& request = NodeAt(node).requested_device;
  const absl::StatusOr<DeviceName> name = DeviceName::Parse(request);
  if (name.ok() && name->Admits(NameOf(placement_[node].device))) return "";
  return absl::StrCat("; its own request for ", request,
                      constraints_.options().clear_devices ? " was cleared" : " is overruled");
}

}  // namespace sluice::internal
