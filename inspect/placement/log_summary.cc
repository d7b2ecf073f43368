#include "inspect/placement/log_summary.h"

#include <array>
#include <map>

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
    runs.AddRow({absl::StrCat(number++), absl::StrCat(run.first_line, "-", run.last_line),
                 Describe(run.nodes_by_device)});
  }
  Table executions({"eager op", "executed"});
  for (const auto& [op, counts] : CountExecutions(log)) executions.AddRow({op, Describe(counts)});
  Table unplaced({"could not be assigned a device"});
  for (const std::string& name : log.unplaced) unplaced.AddRow({name});
  return absl::StrCat(runs.ToString(most_rows), executions.ToString(most_rows),
                      unplaced.ToString(most_rows), SummarizeLosses(log.losses, most_rows));
}

std::string ListNodes(const PlacementLog& log) {
  Table table({"device", "node", "op"});
  for (const PlacementLog::Node& node : log.nodes) {
    table.AddRow({node.device.ToShortString(), node.name, node.op});
  }
  return table.ToString();
}

std::string CompareLogs(const PlacementLog& first, const PlacementLog& second, size_t most_rows) {
  std::map<std::string, std::array<std::string, 2>> devices;
  for (const auto& node : first.nodes) devices[node.name][0] = node.device.ToShortString();
  for (const auto& node : second.nodes) devices[node.name][1] = node.device.ToShortString();
  Table moved({"first", "second", "moved"});
  Table removed({"device", "only in the first"});
  Table added({"device", "only in the second"});
  int64_t unchanged = 0;
  for (const auto& [name, pair] : devices) {
    const auto& [before, after] = pair;
    if (before == after) {
      ++unchanged;
    } else if (after.empty()) {
      removed.AddRow({before, name});
    } else if (before.empty()) {
      added.AddRow({after, name});
    } else {
      moved.AddRow({before, after, name});
    }
  }
  return absl::StrCat(moved.ToString(most_rows), removed.ToString(most_rows),
                      added.ToString(most_rows), "On the same device in both: ", unchanged, " of ",
                      CountOf(std::ssize(devices), "node"), "\n");
}

std::string LogToJson(const PlacementLog& log) {
  Json json = {{"nodes", Json::object()}, {"ops", Json::object()}};
  for (const PlacementLog::Node& node : log.nodes) {
    json["nodes"][node.name] = node.device.ToShortString();
    if (!node.op.empty()) json["ops"][node.name] = node.op;
  }
  if (!log.executions.empty()) json["executed"] = CountExecutions(log);
  if (!log.unplaced.empty()) json["unplaced"] = log.unplaced;
  return JsonText(json, 1) + "\n";
}

}  // namespace sluice::internal
