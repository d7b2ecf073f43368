#include <algorithm>
#include <iostream>

#include "cli/commands.h"
#include "cli/placing.h"
#include "core/flow/lower.h"
#include "core/words.h"
#include "importers/graph_or_listing.h"
#include "importers/import_faults.h"
#include "importers/samediff/counterparts.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "inspect/table.h"
#include "placer/logs/log_writer.h"
#include "sluice/file.h"
#include "sluice/graph_io.h"

namespace sluice::internal::cli {
namespace {

// What is not narrowed is placed whole: a signature, or else the graph.
absl::StatusOr<Request> RequestFor(const Graph& graph, const PlaceOptions& options) {
  Request request = {
      .fetches = options.fetches, .targets = options.targets, .signature = options.signature};
  if (!request.fetches.empty() || !request.targets.empty()) return request;
  if (request.signature.empty()) {
    for (const Node& node : graph.nodes()) request.targets.push_back(node.name);
    return request;
  }
  SLUICE_ASSIGN_OR_RETURN(const Signature signature, graph.FindSignature(request.signature));
  for (const auto& [key, tensor] : signature.outputs) request.fetches.push_back(key);
  return request;
}

absl::Status Explain(const Graph& graph, const PlacementReport& report, const std::string& text) {
  const std::string name = graph.IndexOf(text) ? text : TensorName::Parse(text).node;
  SLUICE_RETURN_IF_ERROR(FindNode(graph, name, "explain"));
  const auto node = std::ranges::find(report.nodes, name, &PlacementReport::Node::name);
  if (node == report.nodes.end()) {
    return NotFound("node %s was not placed, since no fetch or target needs it", Quoted(name));
  }
  std::cout << Printable(absl::StrFormat("%s (%s) is on %s: %s", name, node->op,
                                         report.devices[node->device], node->reason))
            << "\n";
  return absl::OkStatus();
}

// All that needs reasons.
absl::Status Report(const Graph& graph, PlacementReport report, const PlaceOptions& options) {
  report.title = options.model.path;
  for (const std::string& name : options.explain) {
    SLUICE_RETURN_IF_ERROR(WithContext(options.model.path, Explain(graph, report, name)));
  }
  if (options.summary) {
    std::cout << SummarizeScopes(report, options.most_rows)
              << SummarizeCrossings(report, options.most_rows);
  }
  if (!options.placement.cluster.empty()) {
    (options.summary ? std::cout : std::cerr) << SummarizeTraffic(report, options.most_rows);
  }
  if (!options.html.empty())
    SLUICE_RETURN_IF_ERROR(WriteFile(options.html, PlacementToHtml(report)));
  if (!options.dot.empty()) SLUICE_RETURN_IF_ERROR(WriteFile(options.dot, PlacementToDot(report)));
  return absl::OkStatus();
}

absl::Status PlaceGraph(const Graph& graph, const OpRegistry& ops,
                        const std::vector<PlacerDevice>& devices, const PlaceOptions& options) {
  const PlacementFlags& flags = options.placement;
  SLUICE_ASSIGN_OR_RETURN(const Measurements measurements, LoadMeasurements(flags, graph));
  SLUICE_ASSIGN_OR_RETURN(const Request request,
                          WithContext(options.model.path, RequestFor(graph, options)));
  const Graph lowered = Lower(graph, ops, Loops::kLower);
  SLUICE_ASSIGN_OR_RETURN(const TypedGraph typed,
                          WithContext(options.model.path, Resolve(lowered, request, ops)));
  SLUICE_ASSIGN_OR_RETURN(
      const Constraints constraints,
      WithContext(options.model.path, Constraints::Of(typed, devices, flags.rules)));
  const Costs costs(typed, measurements);
  const Placements placements(constraints, costs, flags);
  const Placement& placement = placements.chosen();

  const bool lists_nodes = !options.summary && options.explain.empty();
  for (size_t id = 0; lists_nodes && id < placement.size(); ++id) {
    std::cout << PlacementLine(typed.nodes[id].name, devices[placement[id].device].name);
  }
  if (!lists_nodes || !options.html.empty() || !options.dot.empty() || !flags.cluster.empty()) {
    SLUICE_RETURN_IF_ERROR(
        Report(lowered, ReportPlacement(constraints, placement, costs), options));
  }
  (options.summary ? std::cout : std::cerr) << SummarizeFallbacks(constraints, options.most_rows);
  if (options.summary || flags.is_balanced) {
    (options.summary ? std::cout : std::cerr) << placements.Compare(constraints, costs);
  }
  return absl::OkStatus();
}

// It is planned for and never run, so a CPU is taken to have all its ops.
absl::Status PlaceListing(const Listing& listing, std::vector<PlacerDevice> devices,
                          PlaceOptions options) {
  OpRegistry ops;
  const StandInGraph stand_in = StandInFor(listing, GlobalOps(), ops);
  for (std::string& fetch : options.fetches) {
    if (stand_in.tensors.contains(fetch)) fetch = stand_in.tensors.at(fetch).ToString();
  }
  for (PlacerDevice& device : devices) {
    if (device.is_cpu()) device.has_kernel = [](const TypedNode& /*node*/) { return true; };
  }
  return PlaceGraph(stand_in.graph, ops, devices, options);
}

}  // namespace

absl::Status Place(const PlaceOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(GraphOrListing model,
                          LoadGraphOrListing(options.model.path, options.model.load));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<PlacerDevice> devices, LoadDevices(options.placement));
  if (const auto* listing = std::get_if<Listing>(&model)) {
    return PlaceListing(*listing, devices, options);
  }
  SLUICE_ASSIGN_OR_RETURN(const Graph graph, RefuseImportFaults(std::get<Graph>(std::move(model))));
  return PlaceGraph(graph, GlobalOps(), devices, options);
}

}  // namespace sluice::internal::cli
