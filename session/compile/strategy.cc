#include "session/compile/strategy.h"

#include <algorithm>

#include "placer/balanced_placer.h"

namespace sluice::internal {

const Measurements& MeasurementsIn(const MeasuredCosts& costs) {
  static const Measurements& none = *new Measurements;
  return costs.traced() != nullptr ? costs.traced()->measurements : none;
}

absl::Status CheckCostsAreOf(const Graph& graph, const MeasuredCosts& costs) {
  const TracedCosts* const traced = costs.traced();
  const auto is_measured = [&](const Node& node) {
    return traced->measurements.contains(node.name);
  };
  if (traced == nullptr || std::ranges::any_of(graph.nodes(), is_measured)) return absl::OkStatus();
  return InvalidArgument("%s: it has none of the nodes of %s", traced->file,
                         graph.source().empty() ? "the graph" : graph.source());
}

ConstraintOptions RulesOf(const SessionOptions& options) {
  return {.soft_placement = options.soft_placement, .clear_devices = options.clear_devices};
}

Placement PlaceBy(const PlacerOptions& options, const Constraints& constraints) {
  Placement simple = PlaceSimply(constraints, options.heuristics);
  if (options.strategy == Strategy::kSimple) return simple;
  return PlaceBalanced(constraints, {constraints.graph(), MeasurementsIn(options.costs)}, simple);
}

}  // namespace sluice::internal
