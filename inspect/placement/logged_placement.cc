// Filtering a placement log, and choosing the tables that report it.

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include <re2/re2.h>

#include "core/guard.h"
#include "core/warnings.h"
#include "core/words.h"
#include "inspect/placement/log_crossings.h"
#include "inspect/placement/log_summary.h"
#include "inspect/placement/name_search.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "sluice/file.h"
#include "sluice/placement.h"

namespace sluice {
namespace internal {
namespace {

// A LogFilter that has been read. By default it keeps every node.
class ParsedFilter {
 public:
  static absl::StatusOr<ParsedFilter> Of(const LogFilter& filter) {
    ParsedFilter parsed;
    if (!filter.device.empty()) {
      SLUICE_ASSIGN_OR_RETURN(parsed.device_, DeviceName::ParseShort(filter.device));
    }
    if (filter.name.empty()) return parsed;
    parsed.name_ = std::make_shared<const RE2>(filter.name, RE2::Quiet);
    if (parsed.name_->ok()) return parsed;
    return InvalidArgument("%s is not a regular expression: %s", Quoted(filter.name),
                           parsed.name_->error());
  }

  bool is_set() const { return device_ != DeviceName() || name_ != nullptr; }

  bool Keeps(const std::string& name, const DeviceName& device) const {
    return device_.Admits(device) && (name_ == nullptr || RE2::PartialMatch(name, *name_));
  }

  PlacementLog Apply(PlacementLog log) const {
    std::erase_if(log.nodes, [&](const auto& node) { return !Keeps(node.name, node.device); });
    std::erase_if(log.executions, [&](const auto& run) { return !Keeps(run.op, run.device); });
    std::erase_if(log.unplaced, [&](const auto& failure) { return !Keeps(failure.node, {}); });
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
  std::shared_ptr<const RE2> name_;
};

absl::Status NoSuchNode(absl::string_view name) {
  return NotFound("the log has no node %s to explain", Quoted(name));
}

}  // namespace

// What stands behind a LoggedPlacement.
struct Logged {
  void SetFilter(ParsedFilter new_filter) {
    filter = std::move(new_filter);
    kept = filter.Apply(whole);
    for (size_t i = 0; i < whole.nodes.size(); ++i) {
      report.nodes[i].is_selected = filter.Keeps(whole.nodes[i].name, whole.nodes[i].device);
    }
  }

  std::string Summarize(size_t most_rows) const {
    std::string text = filter.is_set() ? ListNodes(kept) : "";
    text += SummarizeScopes(report, most_rows) + SummarizeOps(report, most_rows) +
            SummarizeEvents(kept, most_rows);
    if (!has_edges) return text;
    const auto selects = std::bind_front(&ParsedFilter::Keeps, &filter);
    return text + SummarizeCrossingsByRun(whole, report, selects, most_rows);
  }

  absl::StatusOr<PlacedGraph::Explanation> Explain(const std::string& text) const {
    const std::string name = TensorName::Parse(text).node;
    const auto node = std::ranges::find(report.nodes, name, &PlacementReport::Node::name);
    const auto failure = std::ranges::find(whole.unplaced, name, &PlacementLog::Failure::node);
    if (node != report.nodes.end()) {
      return PlacedGraph::Explanation{name, node->op, report.devices[node->device], node->reason};
    }
    if (failure == whole.unplaced.end()) return NoSuchNode(name);
    return PlacedGraph::Explanation{name, "", "no device", failure->reason};
  }

  absl::StatusOr<std::vector<std::string>> Find(absl::string_view part_of_name) const {
    if (Explain(std::string(part_of_name)).ok()) return std::vector{std::string(part_of_name)};
    std::vector<absl::string_view> names;
    names.reserve(kept.nodes.size() + kept.unplaced.size());
    for (const PlacementLog::Node& node : kept.nodes) names.emplace_back(node.name);
    for (const PlacementLog::Failure& failure : kept.unplaced) names.emplace_back(failure.node);
    return SearchNames(names, part_of_name, NoSuchNode(part_of_name));
  }

  PlacementLog whole;
  ParsedFilter filter;
  PlacementLog kept;
  PlacementReport report;  // Of the whole log.
  bool has_edges = false;
};

}  // namespace internal

absl::Status LogFilter::Check() const {
  return internal::CatchExceptions([&] { return internal::ParsedFilter::Of(*this); }).status();
}

absl::StatusOr<LoggedPlacement> LoggedPlacement::Load(const std::filesystem::path& log) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<LoggedPlacement> {
    SLUICE_ASSIGN_OR_RETURN(std::string bytes, ReadFile(log));
    auto logged = std::make_shared<internal::Logged>();
    SLUICE_ASSIGN_OR_RETURN(
        logged->whole, WithContext(log.string(), internal::ParsePlacementLog(std::move(bytes))));
    logged->kept = logged->whole;
    logged->report = ReportLog(logged->whole);
    logged->report.title = log.string();
    return LoggedPlacement(std::move(logged));
  });
}

absl::StatusOr<LoggedPlacement> LoggedPlacement::Where(const LogFilter& filter) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<LoggedPlacement> {
    SLUICE_ASSIGN_OR_RETURN(internal::ParsedFilter parsed, internal::ParsedFilter::Of(filter));
    auto logged = std::make_shared<internal::Logged>(*logged_);
    logged->SetFilter(std::move(parsed));
    return LoggedPlacement(std::move(logged));
  });
}

absl::StatusOr<LoggedPlacement> LoggedPlacement::WithGraph(
    const Graph& graph, const std::function<void(absl::string_view)>& on_warning) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<LoggedPlacement> {
    auto logged = std::make_shared<internal::Logged>(*logged_);
    // Nothing of an earlier graph may stay.
    logged->report = ReportLog(logged->whole);
    logged->report.title = logged_->report.title;
    logged->SetFilter(logged_->filter);
    SLUICE_RETURN_IF_ERROR(
        WithContext(graph.source(), AddGraph(logged->report, logged->whole, graph, GlobalOps(),
                                             internal::WarnAbout(graph.source(), on_warning))));
    logged->has_edges = true;
    return LoggedPlacement(std::move(logged));
  });
}

absl::StatusOr<PlacedGraph::Explanation> LoggedPlacement::Explain(const Name& node) const {
  return internal::CatchExceptions(
      [&] { return WithContext(logged_->report.title, logged_->Explain(node.text)); });
}

absl::StatusOr<std::vector<std::string>> LoggedPlacement::Find(
    absl::string_view part_of_name) const {
  return internal::CatchExceptions(
      [&] { return WithContext(logged_->report.title, logged_->Find(part_of_name)); });
}

bool LoggedPlacement::empty() const { return logged_->kept.empty(); }

absl::StatusOr<std::string> LoggedPlacement::Print(Report report, size_t most_rows) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    if (report == Report::kJson) return LogToJson(logged_->kept);
    if (report == Report::kHtml) return PlacementToHtml(logged_->report);
    return logged_->Summarize(most_rows);
  });
}

absl::StatusOr<std::string> LoggedPlacement::PrintDifference(const LoggedPlacement& second,
                                                             size_t most_rows) const {
  const auto by_run = [](const internal::Logged& log) {
    return log.filter.ApplyToEachRun(log.whole);
  };
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    return CompareLogs(by_run(*logged_), by_run(*second.logged_), most_rows);
  });
}

}  // namespace sluice
