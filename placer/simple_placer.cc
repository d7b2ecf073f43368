#include "placer/simple_placer.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace sluice::internal {
namespace {

using enum Choice::Reason;

// As in TensorFlow, an op that takes any number of inputs, such as ShapeN, does not count.
bool DescribesOneInput(const TypedNode& node) {
  return node.op->is_shape_only && node.num_inputs() == 1 &&
         node.input_ports[0].arg->count_attr.empty();
}

// The order of the file, except that each node waits for its inputs.
std::vector<int> OrderOfPlacing(const Constraints& constraints, const Graph* source) {
  const std::vector<TypedNode>& nodes = constraints.graph().nodes;
  std::vector<int> order(nodes.size());
  std::iota(order.begin(), order.end(), 0);
  // Only a member that would follow its input can decide differently from the others.
  const auto can_matter = [&](const Tie& tie) {
    return DescribesOneInput(nodes[tie.node]) || DescribesOneInput(nodes[tie.other]);
  };
  if (source == nullptr || std::ranges::none_of(constraints.groups().ties(), can_matter))
    return order;
  std::vector<int> position(nodes.size());
  for (const int id : order) {
    int& own = position[id] = source->IndexOf(nodes[id].name).value_or(0);
    for (const Endpoint input : nodes[id].inputs) own = std::max(own, position[input.node]);
    for (const int input : nodes[id].control_inputs) own = std::max(own, position[input]);
  }
  std::ranges::stable_sort(order, {}, [&](int id) { return position[id]; });
  return order;
}

class SimplePlacer {
 public:
  SimplePlacer(const Constraints& constraints, Heuristics heuristics)
      : constraints_(constraints),
        nodes_(constraints.graph().nodes),
        heuristics_(heuristics),
        placement_(nodes_.size()),
        device_of_consumers_(nodes_.size(), kNoDevice) {}

  Placement Place(const std::vector<int>& order) && {
    std::vector<int> generators;
    for (const int id : order) {
      const TypedNode& node = nodes_[id];
      if (IsGenerator(node)) {
        generators.push_back(id);
      } else if (DescribesOneInput(node) && !IsGenerator(nodes_[node.inputs[0].node])) {
        PlaceNode(id, placement_[node.inputs[0].node].device, kFollowsInput);
      } else {
        PlaceNode(id, kNoDevice, kPriority);
      }
    }
    // Backwards, since one generator can be the control input of another.
    for (; !generators.empty(); generators.pop_back()) {
      PlaceNode(generators.back(), device_of_consumers_[generators.back()], kFollowsConsumers);
    }
    return std::move(placement_);
  }

 private:
  static constexpr int kSeveralDevices = -2;

  // The member that is placed first decides for its group.
  void PlaceNode(int id, int preferred, Choice::Reason reason) {
    if (placement_[id].device == kNoDevice) {
      const Choice choice = Choose(id, preferred, reason);
      constraints_.groups().ForEachMember(id, [&](int member) { placement_[member] = choice; });
    }
    const int device = placement_[id].device;
    const auto note_consumer = [&](int producer) {
      int& shared = device_of_consumers_[producer];
      shared = shared == kNoDevice || shared == device ? device : kSeveralDevices;
    };
    for (const Endpoint input : nodes_[id].inputs) note_consumer(input.node);
    for (const int input : nodes_[id].control_inputs) note_consumer(input);
  }

  Choice Choose(int id, int preferred, Choice::Reason reason) const {
    const Choice& first = constraints_.first_choice(id);
    if (preferred < 0 || preferred == first.device || !constraints_.Allows(id, preferred)) {
      return first;
    }
    const absl::Span<const PlacerDevice> devices = constraints_.devices();
    if (heuristics_ == Heuristics::kSameType &&
        devices[preferred].type() != devices[first.device].type()) {
      return {.device = first.device, .reason = kKeepsType, .node = id, .passed_over = preferred};
    }
    return {.device = preferred, .reason = reason, .node = id};
  }

  const Constraints& constraints_;
  const std::vector<TypedNode>& nodes_;
  const Heuristics heuristics_;
  Placement placement_;
  std::vector<int> device_of_consumers_;  // Of those that are placed so far.
};

}  // namespace

Placement PlaceSimply(const Constraints& constraints, Heuristics heuristics, const Graph* source) {
  return SimplePlacer(constraints, heuristics).Place(OrderOfPlacing(constraints, source));
}

bool IsGenerator(const TypedNode& node) {
  return node.inputs.empty() && node.num_outputs() == 1 && !node.output_ports[0].arg->is_reference;
}

}  // namespace sluice::internal
