#include "inspect/placement/log_summary.h"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "core/words.h"
#include "inspect/json.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

using CountsByDevice = std::map<std::string, int>;

std::map<std::string, CountsByDevice> CountExecutions(const PlacementLog& log) {
  std::map<std::string, CountsByDevice> counts;
  for (const auto& [op, device] : log.executions) ++counts[op][device.ToShortString()];
  return counts;
}

std::string Describe(const CountsByDevice& counts) {
  return absl::StrJoin(counts, ", ", [](std::string* text, const auto& entry) {
    absl::StrAppend(text, entry.second, " on ", entry.first);
  });
}

// Where a node was in each run, or an eager op each time.
using History = std::vector<std::string>;

History HistoryOf(const PlacementLog::Node& node) {
  History history;
  history.reserve(node.history.size());
  for (const DeviceName& device : node.history) history.push_back(device.ToShortString());
  return history;
}

History WithoutRepeats(History history) {
  history.erase(std::ranges::unique(history).begin(), history.end());
  return history;
}

// One log may have more steps than the other, which is no difference of placement.
bool AreAlike(const History& a, const History& b) {
  return a.size() == b.size() ? a == b : WithoutRepeats(a) == WithoutRepeats(b);
}

// "gpu:0", or "cpu:0, gpu:0 x3".
std::string Describe(const History& history) {
  constexpr size_t kMostStays = 6;
  std::vector<std::string> stays;
  for (auto from = history.begin(); from != history.end();) {
    const auto to = std::find_if(from, history.end(), [&](const auto& d) { return d != *from; });
    const bool is_counted = to - from > 1 && to - from < std::ssize(history);
    stays.push_back(is_counted ? absl::StrCat(*from, " x", to - from) : *from);
    from = to;
  }
  if (stays.size() > kMostStays) {
    stays.resize(kMostStays);
    stays.emplace_back("...");
  }
  return absl::StrJoin(stays, ", ");
}

// By name, in the first log and in the second.
using Histories = std::map<std::string, std::array<History, 2>>;

std::string Compare(const Histories& histories, const std::string& noun, const std::string& label,
                    size_t most_rows) {
  Table moved({"first", "second", label + "moved"});
  Table removed({"device", label + "only in the first"});
  Table added({"device", label + "only in the second"});
  int64_t unchanged = 0;
  for (const auto& [name, pair] : histories) {
    const auto& [before, after] = pair;
    if (AreAlike(before, after)) {
      ++unchanged;
    } else if (after.empty()) {
      removed.AddRow({Describe(before), name});
    } else if (before.empty()) {
      added.AddRow({Describe(after), name});
    } else {
      moved.AddRow({Describe(before), Describe(after), name});
    }
  }
  return absl::StrCat(moved.ToString(most_rows), removed.ToString(most_rows),
                      added.ToString(most_rows), "On the same device in both: ", unchanged, " of ",
                      CountOf(std::ssize(histories), noun), "\n");
}

// Of a long series, lines at even steps from the first to the last.
std::string SummarizeLosses(const std::vector<PlacementLog::Loss>& losses, size_t most_rows) {
  Table table({">line", ">step", "loss"});
  const bool is_long = losses.size() > most_rows;
  for (size_t i = 0; i < std::min(losses.size(), most_rows); ++i) {
    const auto& [line, step, value] =
        losses[is_long ? i * (losses.size() - 1) / (most_rows - 1) : i];
    table.AddRow({absl::StrCat(line), step.empty() ? "-" : step, value});
  }
  return absl::StrCat(
      is_long ? absl::StrCat(most_rows, " of ", losses.size(), " loss lines (--all)\n") : "",
      table.ToString());
}

}  // namespace

std::string SummarizeEvents(const PlacementLog& log, size_t most_rows) {
  Table runs({">run", "lines", "nodes"});
  for (int number = 1; const PlacementLog::Run& run : log.runs) {
    CountsByDevice counts;
    for (const auto& [name, device] : run.devices) ++counts[device.ToShortString()];
    runs.AddRow({absl::StrCat(number++), absl::StrCat(run.first_line, "-", run.last_line),
                 Describe(counts)});
  }
  Table moved({"devices", "moved between runs"});
  for (const PlacementLog::Node& node : log.nodes) {
    const History history = HistoryOf(node);
    if (WithoutRepeats(history).size() > 1) moved.AddRow({Describe(history), node.name});
  }
  Table executions({"eager op", "executed"});
  for (const auto& [op, counts] : CountExecutions(log)) executions.AddRow({op, Describe(counts)});
  Table unplaced({"could not be assigned a device", "because"});
  for (const auto& [node, reason] : log.unplaced) unplaced.AddRow({node, reason});
  return absl::StrCat(runs.ToString(most_rows), moved.ToString(most_rows),
                      executions.ToString(most_rows), unplaced.ToString(most_rows),
                      SummarizeLosses(log.losses, most_rows));
}

std::string ListNodes(const PlacementLog& log) {
  Table table({"device", "node", "op"});
  for (const PlacementLog::Node& node : log.nodes) {
    table.AddRow({node.device.ToShortString(), node.name, node.op});
  }
  return table.ToString();
}

std::string CompareLogs(const PlacementLog& first, const PlacementLog& second, size_t most_rows) {
  Histories nodes;
  Histories eager_ops;
  for (const int side : {0, 1}) {
    const PlacementLog& log = side == 0 ? first : second;
    for (const PlacementLog::Node& node : log.nodes) nodes[node.name][side] = HistoryOf(node);
    for (const auto& failure : log.unplaced) nodes[failure.node][side].emplace_back("no device");
    for (const auto& [op, device] : log.executions) {
      eager_ops[op][side].push_back(device.ToShortString());
    }
  }
  if (eager_ops.empty()) return Compare(nodes, "node", "", most_rows);
  return (nodes.empty() ? "" : Compare(nodes, "node", "", most_rows) + "\n") +
         Compare(eager_ops, "eager op", "eager op ", most_rows);
}

std::string LogToJson(const PlacementLog& log) {
  Json json = {{"nodes", Json::object()}, {"ops", Json::object()}};
  for (const PlacementLog::Node& node : log.nodes) {
    json["nodes"][node.name] = node.device.ToShortString();
    if (!node.op.empty()) json["ops"][node.name] = node.op;
  }
  if (!log.executions.empty()) json["executed"] = CountExecutions(log);
  for (const auto& failure : log.unplaced) json["unplaced"].push_back(failure.node);
  return JsonText(json, 1) + "\n";
}

}  // namespace sluice::internal
