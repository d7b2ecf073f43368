#include <iostream>

#include "cli/commands.h"
#include "cli/loading.h"
#include "cli/outputs.h"
#include "sluice/placement.h"

namespace sluice::cli {
namespace {

absl::StatusOr<PlacedGraph> LoadPlaced(const PlaceOptions& options) {
  const PlacementFlags& flags = options.placement;
  PlanningOptions planning = {.profiles = flags.profiles, .jobs = flags.cluster};
  SLUICE_ASSIGN_OR_RETURN(planning.session, LoadSessionOptions(flags));
  const RunSpec spec = {.fetches = {options.fetches.begin(), options.fetches.end()},
                        .targets = {options.targets.begin(), options.targets.end()},
                        .signature = options.signature};
  return PlacedGraph::Load(options.model.path, spec, planning, options.model.load);
}

}  // namespace

absl::Status Place(const PlaceOptions& options) {
  using enum PlacedGraph::Report;
  SLUICE_ASSIGN_OR_RETURN(const PlacedGraph placed, LoadPlaced(options));
  // Without --summary, the tables are only remarks on the result.
  const auto print_tables = [&](PlacedGraph::Report report) {
    return Print(options.summary ? std::cout : std::cerr, placed.Print(report, options.most_rows));
  };

  if (!options.summary && options.explain.empty()) {
    SLUICE_RETURN_IF_ERROR(Print(std::cout, placed.Print(kNodes)));
  }
  for (const std::string& node : options.explain) {
    SLUICE_ASSIGN_OR_RETURN(const PlacedGraph::Explanation explanation, placed.Explain(node));
    std::cout << explanation.ToString() << "\n";
  }
  if (options.summary) SLUICE_RETURN_IF_ERROR(print_tables(kSummary));
  if (!options.placement.cluster.empty()) SLUICE_RETURN_IF_ERROR(print_tables(kTraffic));
  if (!options.html.empty()) SLUICE_RETURN_IF_ERROR(WriteReport(options.html, placed.Print(kHtml)));
  if (!options.dot.empty()) SLUICE_RETURN_IF_ERROR(WriteReport(options.dot, placed.Print(kDot)));
  SLUICE_RETURN_IF_ERROR(print_tables(kFallbacks));
  const bool is_balanced = options.placement.session.placer.strategy == Strategy::kBalanced;
  return options.summary || is_balanced ? print_tables(kPrediction) : absl::OkStatus();
}

}  // namespace sluice::cli
