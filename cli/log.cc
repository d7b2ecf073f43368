#include <functional>
#include <iostream>
#include <utility>

#include <re2/re2.h>

#include "cli/commands.h"
#include "cli/placing.h"
#include "core/words.h"
#include "inspect/placement/log_crossings.h"
#include "inspect/placement/log_summary.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "sluice/file.h"
#include "sluice/graph_io.h"

namespace sluice::internal::cli {
namespace {

class Filter {
 public:
  explicit Filter(const LogOptions& options)
      : device_(options.device), name_(options.name, RE2::Quiet) {}

  absl::Status status() const {
    if (name_.ok()) return absl::OkStatus();
    return InvalidArgument("--name %s is not a regular expression: %s", Quoted(name_.pattern()),
                           name_.error());
  }
  bool is_set() const { return device_ != DeviceName() || !name_.pattern().empty(); }

  bool Keeps(const std::string& name, const DeviceName& device) const {
    return device_.Admits(device) && RE2::PartialMatch(name, name_);
  }

  PlacementLog Apply(PlacementLog log) const {
    std::erase_if(log.nodes, [&](const auto& node) { return !Keeps(node.name, node.device); });
    std::erase_if(log.executions, [&](const auto& run) { return !Keeps(run.op, run.device); });
    std::erase_if(log.unplaced, [&](const std::string& name) { return !Keeps(name, {}); });
    return log;
  }

  // The same, but a node is judged in each run, and not by its last.
  PlacementLog ApplyToEachRun(PlacementLog log) const {
    for (PlacementLog::Node& node : log.nodes) {
      std::erase_if(node.history, [&](const DeviceName& at) { return !device_.Admits(at); });
      if (!node.history.empty()) node.device = node.history.back();
    }
    return Apply(std::move(log));
  }

 private:
  DeviceName device_;
  RE2 name_;
};

absl::StatusOr<PlacementLog> LoadLog(const std::string& file) {
  SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(file));
  return WithContext(file, ParsePlacementLog(std::move(bytes)));
}

absl::Status RequirePlacements(const PlacementLog& log, const std::string& file) {
  if (!log.empty()) return absl::OkStatus();
  return InvalidArgument(
      "%s: it has no placement lines. Run with --log-placement, or in TensorFlow with "
      "log_device_placement, and keep both stdout and stderr.",
      file);
}

absl::Status Compare(const PlacementLog& first, const Filter& filter, const LogOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const PlacementLog second, LoadLog(options.diff));
  SLUICE_RETURN_IF_ERROR(RequirePlacements(second, options.diff));
  std::cout << CompareLogs(filter.ApplyToEachRun(first), filter.ApplyToEachRun(second),
                           options.most_rows);
  return absl::OkStatus();
}

absl::StatusOr<PlacementReport> MakeReport(const PlacementLog& log, const Filter& filter,
                                           const LogOptions& options) {
  PlacementReport report = ReportLog(log);
  report.title = options.log;
  for (size_t i = 0; i < log.nodes.size(); ++i) {
    report.nodes[i].is_selected = filter.Keeps(log.nodes[i].name, log.nodes[i].device);
  }
  if (options.graph.empty()) return report;
  SLUICE_ASSIGN_OR_RETURN(const Graph graph, LoadGraph(options.graph));
  SLUICE_RETURN_IF_ERROR(
      WithContext(options.graph, AddEdges(report, graph, GlobalOps(), WarnAbout(options.graph))));
  return report;
}

}  // namespace

absl::Status Log(const LogOptions& options) {
  const Filter filter(options);
  SLUICE_RETURN_IF_ERROR(filter.status());
  SLUICE_ASSIGN_OR_RETURN(const PlacementLog log, LoadLog(options.log));
  const PlacementLog kept = filter.Apply(log);
  if (options.json) std::cout << LogToJson(kept);
  SLUICE_RETURN_IF_ERROR(RequirePlacements(log, options.log));
  if (!options.diff.empty()) return Compare(log, filter, options);
  if (kept.empty()) WarnAbout(options.log)("nothing in it passes the filter");

  SLUICE_ASSIGN_OR_RETURN(const PlacementReport report, MakeReport(log, filter, options));
  if (!options.json) {
    const size_t rows = options.most_rows;
    if (filter.is_set()) std::cout << ListNodes(kept);
    std::cout << SummarizeScopes(report, rows) << SummarizeOps(report, rows)
              << SummarizeEvents(kept, rows);
    if (!options.graph.empty()) {
      const auto selects = std::bind_front(&Filter::Keeps, &filter);
      std::cout << SummarizeCrossingsByRun(log, report, selects, rows);
    }
  }
  if (options.html.empty()) return absl::OkStatus();
  return WriteFile(options.html, PlacementToHtml(report));
}

}  // namespace sluice::internal::cli
