#include <iostream>

#include "cli/commands.h"
#include "placer/log_writer.h"
#include "session/session_state.h"
#include "sluice/graph_io.h"

namespace sluice::cli {
namespace {

using namespace internal;

absl::Status PlaceGraph(const Graph& graph, const PlaceOptions& options) {
  Request request = {.fetches = options.fetches, .targets = options.targets};
  if (request == Request()) {
    for (const Node& node : graph.nodes()) request.targets.push_back(node.name);
  }
  SLUICE_ASSIGN_OR_RETURN(const TypedGraph typed,
                          Resolve(graph, request, GlobalOps(), PrintWarning));
  const PlacementFlags& flags = options.placement;
  SLUICE_ASSIGN_OR_RETURN(const auto devices, CpuDevices(flags.cpu_devices, GlobalKernels()));
  SLUICE_ASSIGN_OR_RETURN(
      const Constraints constraints,
      Constraints::Of(typed, devices, {flags.soft_placement, flags.clear_devices}));
  const Placement placement = PlaceSimply(constraints);
  for (size_t id = 0; id < placement.size(); ++id) {
    std::cout << PlacementLine(typed.nodes[id].name, devices[placement[id].device].name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Place(const PlaceOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const Graph graph, LoadGraph(options.model));
  return WithContext(graph.source(), PlaceGraph(graph, options));
}

}  // namespace sluice::cli
