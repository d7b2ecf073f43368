// Filtering a placement log, and choosing the tables that report it.

#include <functional>
#include <optional>
#include <utility>

#include <re2/re2.h>

#include "core/guard.h"
#include "core/warnings.h"
#include "core/words.h"
#include "inspect/placement/log_crossings.h"
#include "inspect/placement/log_summary.h"
#include "inspect/placement/pictures.h"
#include "inspect/placement/placement_summary.h"
#include "sluice/file.h"
#include "sluice/placement.h"

namespace sluice {
namespace internal {
namespace {

// A LogFilter that has been read. By default it keeps every node.
class NodeSieve {
 public:
  static absl::StatusOr<NodeSieve> Of(const LogFilter& filter) {
    NodeSieve sieve;
    if (!filter.device.empty()) {
      SLUICE_ASSIGN_OR_RETURN(sieve.device_, DeviceName::ParseShort(filter.device));
    }
    if (filter.name.empty()) return sieve;
    sieve.name_ = std::make_shared<const RE2>(filter.name, RE2::Quiet);
    if (sieve.name_->ok()) return sieve;
    return InvalidArgument("%s is not a regular expression: %s", Quoted(filter.name),
                           sieve.name_->error());
  }

  bool is_set() const { return device_ != DeviceName() || name_ != nullptr; }

  bool Keeps(const std::string& name, const DeviceName& device) const {
    return device_.Admits(device) && (name_ == nullptr || RE2::PartialMatch(name, *name_));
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
  std::shared_ptr<const RE2> name_;
};

}  // namespace

// What stands behind a LoggedPlacement.
struct Logged {
  void SetSieve(NodeSieve new_sieve) {
    sieve = std::move(new_sieve);
    kept = sieve.Apply(whole);
    for (size_t i = 0; i < whole.nodes.size(); ++i) {
      report.nodes[i].is_selected = sieve.Keeps(whole.nodes[i].name, whole.nodes[i].device);
    }
  }

  std::string Summarize(size_t most_rows) const {
    std::string text = sieve.is_set() ? ListNodes(kept) : "";
    text += SummarizeScopes(report, most_rows) + SummarizeOps(report, most_rows) +
            SummarizeEvents(kept, most_rows);
    if (!has_edges) return text;
    const auto selects = std::bind_front(&NodeSieve::Keeps, &sieve);
    return text + SummarizeCrossingsByRun(whole, report, selects, most_rows);
  }

  PlacementLog whole;
  NodeSieve sieve;
  PlacementLog kept;
  PlacementReport report;  // Of the whole log.
  bool has_edges = false;
};

}  // namespace internal

absl::Status LogFilter::Check() const {
  return internal::CatchExceptions([&] { return internal::NodeSieve::Of(*this); }).status();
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
    SLUICE_ASSIGN_OR_RETURN(internal::NodeSieve sieve, internal::NodeSieve::Of(filter));
    auto logged = std::make_shared<internal::Logged>(*logged_);
    logged->SetSieve(std::move(sieve));
    return LoggedPlacement(std::move(logged));
  });
}

absl::StatusOr<LoggedPlacement> LoggedPlacement::WithGraph(
    const Graph& graph, const std::function<void(absl::string_view)>& on_warning) const {
  return internal::CatchExceptions([&]() -> absl::StatusOr<LoggedPlacement> {
    auto logged = std::make_shared<internal::Logged>(*logged_);
    for (auto& node : logged->report.nodes) node.inputs.clear();  // Those of an earlier graph.
    SLUICE_RETURN_IF_ERROR(
        WithContext(graph.source(), AddEdges(logged->report, graph, GlobalOps(),
                                             internal::WarnAbout(graph.source(), on_warning))));
    logged->has_edges = true;
    return LoggedPlacement(std::move(logged));
  });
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
    return log.sieve.ApplyToEachRun(log.whole);
  };
  return internal::CatchExceptions([&]() -> absl::StatusOr<std::string> {
    return CompareLogs(by_run(*logged_), by_run(*second.logged_), most_rows);
  });
}

}  // namespace sluice
