#include "inspect/placement/placed.h"

#include <utility>

#include "core/words.h"
#include "inspect/placement/name_search.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "inspect/table.h"
#include "placer/costs/simulator.h"
#include "placer/logs/log_writer.h"
#include "session/compile/partition.h"

namespace sluice::internal {

absl::StatusOr<std::shared_ptr<const Placed>> Placed::Of(Setting setting, const Request& request) {
  const std::string source = setting.graph->source();
  SLUICE_ASSIGN_OR_RETURN(TypedGraph typed, WithContext(source, Resolve(*setting.graph, request,
                                                                        *setting.options.ops)));
  std::shared_ptr<Placed> placed(new Placed(std::move(setting), std::move(typed)));
  SLUICE_RETURN_IF_ERROR(WithContext(source, placed->Place()));
  return placed;
}

Placed::Placed(Setting setting, TypedGraph typed)
    : setting_(std::move(setting)), typed_(std::move(typed)) {
  if (setting_.planner != nullptr) return;
  setting_.planner = std::make_shared<Planner>(*setting_.graph, setting_.options, setting_.devices);
}

absl::Status Placed::Place() {
  SLUICE_ASSIGN_OR_RETURN(
      constraints_,
      Constraints::Of(typed_, setting_.devices, RulesOf(setting_.options), setting_.earlier));
  SLUICE_ASSIGN_OR_RETURN(placement_, setting_.placement ? *std::exchange(setting_.placement, {})
                                                         : setting_.planner->Place(*constraints_));
  return absl::OkStatus();
}

absl::StatusOr<PlacedGraph::Explanation> Placed::Explain(const std::string& text) const {
  const Graph& graph = *setting_.graph;
  const std::string name = graph.IndexOf(text) ? text : TensorName::Parse(text).node;
  SLUICE_RETURN_IF_ERROR(FindNode(graph, name, "explain"));
  const PlacementReport& all = report();
  const auto id = ids_.find(name);
  if (id == ids_.end()) {
    return NotFound("node %s was not placed, since no fetch or target needs it", Quoted(name));
  }
  const PlacementReport::Node& node = all.nodes[id->second];
  return PlacedGraph::Explanation{name, node.op, all.devices[node.device], node.reason};
}

absl::StatusOr<std::vector<std::string>> Placed::Find(absl::string_view part_of_name) const {
  const Graph& graph = *setting_.graph;
  // Explain says why a node of the graph was not placed.
  if (graph.IndexOf(part_of_name) || graph.IndexOf(TensorName::Parse(part_of_name).node)) {
    return std::vector{std::string(part_of_name)};
  }
  std::vector<absl::string_view> names;
  names.reserve(typed_.nodes.size());
  for (const TypedNode& node : typed_.nodes) names.emplace_back(node.name);
  return SearchNames(names, part_of_name, FindNode(graph, part_of_name, "explain").status());
}

double Placed::PredictSeconds() const {
  const std::unique_ptr<const Costs> costs = setting_.planner->MeasureCosts(typed_);
  return Simulator(typed_, *costs, setting_.devices).Predict(DevicesOf(placement_)).seconds;
}

std::string Placed::Print(PlacedGraph::Report which, size_t most_rows) const {
  using enum PlacedGraph::Report;
  switch (which) {
    case kNodes:
      return ListDevicesOfNodes();
    case kSummary:
      return SummarizeScopes(report(), most_rows) + SummarizeCrossings(report(), most_rows);
    case kTraffic:
      return SummarizeTraffic(report(), most_rows);
    case kFallbacks:
      return SummarizeFallbacks(*constraints_, most_rows);
    case kPrediction:
      return CompareStrategies();
    case kHtml:
      return DrawPage();
    case kDot:
      break;
  }
  return PlacementToDot(report(), /*may_fold=*/most_rows != kAllRows);
}

const PlacementReport& Placed::report() const {
  const std::scoped_lock lock(mutex_);
  if (report_) return *report_;
  for (int id = 0; id < constraints_->num_nodes(); ++id) ids_.emplace(typed_.nodes[id].name, id);
  report_ = ReportPlacement(*constraints_, placement_, *setting_.planner->EstimateCosts(typed_));
  report_->title = source();
  return *report_;
}

std::string Placed::ListDevicesOfNodes() const {
  std::string text;
  for (int id = typed_.num_feeds; id < constraints_->num_nodes(); ++id) {
    text += PlacementLine(typed_.nodes[id].name, setting_.devices[placement_[id].device].name);
  }
  return text;
}

std::string Placed::CompareStrategies() const {
  const PlacerOptions& options = setting_.options.placer;
  const std::unique_ptr<const Costs> costs = setting_.planner->MeasureCosts(typed_);
  const Placement simple = PlaceSimply(*constraints_, options.heuristics, setting_.graph.get());
  std::vector<NamedPlacement> placements = {{"simple", simple}};
  if (options.strategy == Strategy::kBalanced) placements.push_back({"balanced", placement_});
  return SummarizePredictions(*constraints_, *costs, placements, setting_.planner->memory_limits());
}

std::string Placed::DrawPage() const {
  const std::unique_ptr<const Costs> costs = setting_.planner->MeasureCosts(typed_);
  PlacementReport timed = ReportPlacement(*constraints_, placement_, *costs);
  timed.title = source();
  AddPrediction(timed, *constraints_, *costs);
  return PlacementToHtml(timed);
}

}  // namespace sluice::internal
