#include "inspect/placement/placed.h"

#include <utility>

#include "core/words.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "placer/balanced_placer.h"
#include "placer/logs/log_writer.h"
#include "session/compile/strategy.h"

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
    : setting_(std::move(setting)),
      typed_(std::move(typed)),
      costs_(typed_, MeasurementsIn(setting_.options.placer.costs)) {}

absl::Status Placed::Place() {
  SLUICE_ASSIGN_OR_RETURN(
      constraints_,
      Constraints::Of(typed_, setting_.devices, RulesOf(setting_.options), setting_.earlier));
  placement_ = PlaceBy(setting_.options.placer, *constraints_);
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

double Placed::PredictSeconds() const {
  return PredictStepSeconds(*constraints_, costs_, placement_);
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
      return PlacementToHtml(report());
    case kDot:
      break;
  }
  return PlacementToDot(report());
}

const PlacementReport& Placed::report() const {
  const std::scoped_lock lock(mutex_);
  if (report_) return *report_;
  for (int id = 0; id < constraints_->num_nodes(); ++id) ids_.emplace(typed_.nodes[id].name, id);
  report_ = ReportPlacement(*constraints_, placement_, costs_);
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
  if (options.strategy == Strategy::kSimple) {
    return SummarizePredictions(*constraints_, costs_, {{"simple", placement_}});
  }
  const Placement simple = PlaceSimply(*constraints_, options.heuristics);
  return SummarizePredictions(*constraints_, costs_,
                              {{"simple", simple}, {"balanced", placement_}});
}

}  // namespace sluice::internal
