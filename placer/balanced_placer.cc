#include "placer/balanced_placer.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

namespace sluice::internal {
namespace {

// Calls `visit(source)` for each data and control input.
template <typename Visit>
void ForEachEdge(const TypedNode& node, const Visit& visit) {
  for (const Endpoint input : node.inputs) visit(input);
  for (const int input : node.control_inputs) visit(Endpoint{input, Endpoint::kControl});
}

// Every node still comes after its inputs: their paths are no shorter, and the sort is stable.
std::vector<int> LongestPathsFirst(const Constraints& constraints, const Costs& costs) {
  std::vector<double> path(constraints.num_nodes());
  for (int id = constraints.num_nodes() - 1; id >= 0; --id) {
    path[id] += costs.RunSeconds(id, constraints.devices().back());
    ForEachEdge(constraints.graph().nodes[id], [&](Endpoint source) {
      path[source.node] = std::max(path[source.node], path[id]);
    });
  }
  std::vector<int> order(path.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int id) { return path[id]; });
  return order;
}

// When the nodes that have been added so far finish.
class Schedule {
 public:
  struct Estimate {
    double finish;
    double transfers;  // The seconds that the inputs spend on their way, added up.
  };

  Schedule(const Constraints& constraints, const Costs& costs)
      : constraints_(constraints),
        costs_(costs),
        entries_(constraints.num_nodes()),
        idle_from_(constraints.num_devices()) {}

  bool Has(int node) const { return entries_[node].device != kNoDevice; }
  double end() const { return std::ranges::max(idle_from_); }

  // Inputs that have not been added are taken to be at hand.
  Estimate Try(int node, int device) const {
    const absl::Span<const PlacerDevice> devices = constraints_.devices();
    double start = idle_from_[device];
    double transfers = 0;
    ForEachEdge(constraints_.graph().nodes[node], [&](Endpoint source) {
      const auto [from, finish] = entries_[source.node];
      if (from == kNoDevice || from == device) return;
      const double transfer = costs_.TransferSeconds(source, devices[from], devices[device]);
      start = std::max(start, finish + transfer);
      transfers += transfer;
    });
    return {start + costs_.RunSeconds(node, devices[device]), transfers};
  }

  void Add(int node, int device) {
    idle_from_[device] = Try(node, device).finish;
    entries_[node] = {device, idle_from_[device]};
  }

 private:
  struct Entry {
    int device = kNoDevice;
    double finish = 0;
  };

  const Constraints& constraints_;
  const Costs& costs_;
  std::vector<Entry> entries_;
  std::vector<double> idle_from_;
};

class BalancedPlacer {
 public:
  BalancedPlacer(const Constraints& constraints, const Costs& costs, const Placement& simple)
      : constraints_(constraints),
        costs_(costs),
        simple_(simple),
        schedule_(constraints, costs),
        placement_(simple.size()) {}

  Placement Place() && {
    const auto& nodes = constraints_.graph().nodes;
    for (int id = 0; id < constraints_.num_nodes(); ++id) {
      if (HoldsVariable(nodes[id]) || CountCandidates(id) == 1) Decide(id, simple_[id].device);
    }
    // A generator that is free to move waits for its first consumer, and joins it.
    for (const int id : LongestPathsFirst(constraints_, costs_)) {
      if (!IsDecided(id) && IsGenerator(nodes[id])) continue;
      if (!IsDecided(id)) Decide(id, BestDevice(id));
      const int device = placement_[id].device;
      ForEachEdge(nodes[id], [&](Endpoint source) {
        const int producer = source.node;
        if (schedule_.Has(producer)) return;
        Decide(producer, constraints_.Allows(producer, device) ? device : simple_[producer].device);
        schedule_.Add(producer, placement_[producer].device);
      });
      schedule_.Add(id, device);
    }
    for (int id = 0; id < constraints_.num_nodes(); ++id) Decide(id, simple_[id].device);
    return std::move(placement_);
  }

 private:
  static bool HoldsVariable(const TypedNode& node) {
    return std::ranges::any_of(node.output_ports, &Port::is_state);
  }

  int CountCandidates(int id) const {
    int count = 0;
    for (int device = 0; device < constraints_.num_devices(); ++device) {
      count += constraints_.Allows(id, device) ? 1 : 0;
    }
    return count;
  }

  // Transfers count again on top of the time, or every idle device would draw a scrap of work.
  int BestDevice(int id) const {
    int best = simple_[id].device;
    double best_score = std::numeric_limits<double>::infinity();
    for (int device = 0; device < constraints_.num_devices(); ++device) {
      if (!constraints_.Allows(id, device)) continue;
      const auto [finish, transfers] = schedule_.Try(id, device);
      if (finish + transfers >= best_score) continue;
      best = device;
      best_score = finish + transfers;
    }
    return best;
  }

  bool IsDecided(int id) const { return placement_[id].device != kNoDevice; }

  // The first decision for a group stands.
  void Decide(int id, int device) {
    if (IsDecided(id)) return;
    const Choice choice =
        device == simple_[id].device
            ? simple_[id]
            : Choice{.device = device, .reason = Choice::Reason::kBalance, .node = id};
    constraints_.groups().ForEachMember(id, [&](int member) { placement_[member] = choice; });
  }

  const Constraints& constraints_;
  const Costs& costs_;
  const Placement& simple_;
  Schedule schedule_;
  Placement placement_;
};

}  // namespace

double PredictStepSeconds(const Constraints& constraints, const Costs& costs,
                          const Placement& placement) {
  Schedule schedule(constraints, costs);
  for (const int id : LongestPathsFirst(constraints, costs)) schedule.Add(id, placement[id].device);
  return schedule.end();
}

Placement PlaceBalanced(const Constraints& constraints, const Costs& costs,
                        const Placement& simple) {
  Placement balanced = BalancedPlacer(constraints, costs, simple).Place();
  const bool is_faster = PredictStepSeconds(constraints, costs, balanced) <
                         PredictStepSeconds(constraints, costs, simple);
  if (is_faster) return balanced;
  return simple;
}

}  // namespace sluice::internal
