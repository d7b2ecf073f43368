#include "inspect/placement/log_crossings.h"

#include <algorithm>
#include <map>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/words.h"
#include "inspect/placement/placement_summary.h"

namespace sluice::internal {
namespace {

// Goes through the runs in order, and knows where each node is meanwhile.
class RunReporter {
 public:
  RunReporter(const PlacementLog& log, const PlacementReport& whole, NodeFilter selects)
      : whole_(whole), selects_(selects) {
    for (const PlacementLog::Node& node : log.nodes) {
      ids_[node.name] = static_cast<int>(devices_.size());
      devices_.push_back(&node.history.front());
    }
  }

  // It has the run's nodes, and without their own inputs the other nodes that those read: a log
  // does not repeat a variable that an earlier run has placed.
  PlacementReport Next(const PlacementLog::Run& run) {
    PlacementReport report;
    absl::flat_hash_map<int, int> new_ids;
    const auto add = [&](int id) {
      const auto [entry, is_new] = new_ids.try_emplace(id, static_cast<int>(report.nodes.size()));
      if (!is_new) return entry->second;
      const std::string device = devices_[id]->ToShortString();
      const auto position = std::ranges::find(report.devices, device) - report.devices.begin();
      if (position == std::ssize(report.devices)) report.devices.push_back(device);
      const PlacementReport::Node& node = whole_.nodes[id];
      report.nodes.push_back({.name = node.name,
                              .op = node.op,
                              .device = static_cast<int>(position),
                              .is_selected = selects_(node.name, *devices_[id])});
      return entry->second;
    };
    for (const auto& [name, device] : run.devices) devices_[ids_.at(name)] = &device;
    for (const auto& [name, device] : run.devices) {
      const int consumer = add(ids_.at(name));
      for (PlacementReport::Input input : whole_.nodes[ids_.at(name)].inputs) {
        input.source.node = add(input.source.node);
        report.nodes[consumer].inputs.push_back(input);
      }
    }
    return report;
  }

 private:
  const PlacementReport& whole_;
  NodeFilter selects_;
  absl::flat_hash_map<std::string, int> ids_;
  std::vector<const DeviceName*> devices_;
};

std::string PlacementOf(const PlacementReport& report) {
  std::string text;
  for (const PlacementReport::Node& node : report.nodes) {
    absl::StrAppend(&text, node.name, " ", report.devices[node.device], "\n");
  }
  return text;
}

}  // namespace

std::string SummarizeCrossingsByRun(const PlacementLog& log, const PlacementReport& report,
                                    NodeFilter selects, size_t most_rows) {
  struct LikeRuns {
    PlacementReport report;
    std::vector<std::string> numbers = {};
  };
  std::vector<LikeRuns> groups;
  std::map<std::string, size_t> group_by_placement;
  RunReporter reporter(log, report, selects);
  for (int number = 1; const PlacementLog::Run& run : log.runs) {
    PlacementReport own = reporter.Next(run);
    const auto [group, is_new] = group_by_placement.try_emplace(PlacementOf(own), groups.size());
    if (is_new) groups.push_back({std::move(own)});
    groups[group->second].numbers.push_back(absl::StrCat(number++));
  }
  std::string text;
  for (size_t i = 0; i < std::min(groups.size(), most_rows); ++i) {
    const auto& [own, numbers] = groups[i];
    text += SummarizeCrossings(own, most_rows,
                               (numbers.size() == 1 ? "run " : "each of runs ") + ListOf(numbers));
  }
  if (groups.size() <= most_rows) return text;
  return absl::StrCat(text, "and ", groups.size() - most_rows, " more (--all)\n");
}

}  // namespace sluice::internal
