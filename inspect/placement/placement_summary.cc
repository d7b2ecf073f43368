#include "inspect/placement/placement_summary.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

#include <absl/functional/function_ref.h>
#include <absl/strings/str_cat.h>

#include "core/words.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

using Crossing = PlacementReport::Crossing;
using ReportedNode = PlacementReport::Node;

// The entries of `map`, those with the largest `rank` of their value first.
template <typename Value, typename Rank>
auto LargestFirst(const std::map<std::string, Value>& map, const Rank& rank) {
  std::vector<std::pair<std::string, Value>> entries(map.begin(), map.end());
  std::ranges::stable_sort(entries, std::greater(),
                           [&](const auto& entry) { return rank(entry.second); });
  return entries;
}

// A row for each key that is not empty, and a column for each device.
std::string CountByDevice(const PlacementReport& report, const std::string& heading,
                          absl::FunctionRef<std::string(const ReportedNode&)> key_of,
                          size_t most_rows) {
  std::map<std::string, std::vector<int>> counts;
  for (const ReportedNode& node : report.nodes) {
    const std::string key = node.is_selected ? key_of(node) : "";
    if (!key.empty()) ++counts.try_emplace(key, report.devices.size()).first->second[node.device];
  }
  std::vector<std::string> headings = {heading};
  for (const std::string& device : report.devices) headings.push_back(">" + device);
  Table table(headings);
  const auto sum = [](const std::vector<int>& row) { return std::reduce(row.begin(), row.end()); };
  for (const auto& [key, row] : LargestFirst(counts, sum)) {
    std::vector<std::string> cells = {key};
    for (const int count : row) cells.push_back(count == 0 ? "-" : absl::StrCat(count));
    table.AddRow(std::move(cells));
  }
  return table.ToString(most_rows);
}

ByteCount TotalSize(absl::Span<const Crossing> crossings) {
  ByteCount total;
  for (const Crossing& crossing : crossings) total += crossing.input.size;
  return total;
}

// A tensor must cross as long as any of its consumers is where it is, so the least to blame counts.
const std::string& CauseOf(const PlacementReport& report, const Crossing& crossing) {
  const auto blame_of = [&](int id) { return report.nodes[id].blame; };
  const int consumer = std::ranges::min(crossing.consumers, {}, blame_of);
  return report.nodes[std::ranges::max(crossing.input.source.node, consumer, {}, blame_of)].cause;
}

std::string SummarizeCauses(const PlacementReport& report, absl::Span<const Crossing> crossings,
                            size_t most_rows) {
  struct Effect {
    int nodes = 0;
    int crossings = 0;
    ByteCount size;
  };
  std::map<std::string, Effect> effects;
  for (const ReportedNode& node : report.nodes) ++effects[node.cause].nodes;
  for (const Crossing& crossing : crossings) {
    Effect& effect = effects[CauseOf(report, crossing)];
    ++effect.crossings;
    effect.size += crossing.input.size;
  }
  effects.erase("");
  Table table({">bytes", ">crossings", ">nodes", "cause"});
  const auto rank = [](const Effect& e) { return std::tuple(e.size.bytes, e.crossings, e.nodes); };
  for (const auto& [cause, effect] : LargestFirst(effects, rank)) {
    table.AddRow({FormatBytes(effect.size), absl::StrCat(effect.crossings),
                  absl::StrCat(effect.nodes), cause});
  }
  return table.ToString(most_rows);
}

}  // namespace

std::string SummarizeScopes(const PlacementReport& report, size_t most_rows) {
  const auto all = [](const ReportedNode& /*node*/) { return std::string("nodes"); };
  const auto scope_of = [](const ReportedNode& node) {
    const size_t slash = node.name.find('/');
    return slash == std::string::npos ? "(no scope)" : node.name.substr(0, slash + 1);
  };
  return CountByDevice(report, "", all, most_rows) +
         CountByDevice(report, "scope", scope_of, most_rows);
}

std::string SummarizeOps(const PlacementReport& report, size_t most_rows) {
  return CountByDevice(report, "op", [](const ReportedNode& node) { return node.op; }, most_rows);
}

std::string SummarizeCrossings(const PlacementReport& report, size_t most_rows,
                               absl::string_view when) {
  const std::vector<Crossing> crossings = report.FindCrossings();
  int64_t control_edges = 0;
  Table table({">bytes", "from", "to", "tensor", "used by"});
  for (const auto& [input, consumers] : crossings) {
    const ReportedNode& first = report.nodes[consumers.front()];
    const size_t others = consumers.size() - 1;
    control_edges += input.source.index == Endpoint::kControl ? 1 : 0;
    table.AddRow({FormatBytes(input.size), report.devices[report.nodes[input.source.node].device],
                  report.devices[first.device], report.NameOf(input.source),
                  others == 0 ? first.name : absl::StrCat(first.name, " and ", others, " more")});
  }
  return absl::StrCat(
      "Crossing devices in ", when, ": ", CountOf(std::ssize(crossings) - control_edges, "tensor"),
      " and ", CountOf(control_edges, "control edge"), ", ", FormatBytes(TotalSize(crossings)),
      "\n\n", table.ToString(most_rows), SummarizeCauses(report, crossings, most_rows));
}

std::string SummarizeTraffic(const PlacementReport& report, size_t most_rows) {
  const auto task_of = [&](int node) {
    const std::string& device = report.devices[report.nodes[node].device];
    return device.substr(0, device.rfind('/'));
  };
  std::map<std::string, ByteCount> by_route;
  std::set<std::pair<Endpoint, std::string>> sent;
  ByteCount total;
  for (const auto& [input, consumers] : report.FindCrossings()) {
    const ReportedNode& source = report.nodes[input.source.node];
    const std::string from = task_of(input.source.node);
    const std::string to = task_of(consumers.front());
    // Each task has the feeds and the constants.
    const bool is_everywhere =
        source.inputs.empty() && (source.op == "Const" || source.op == "Placeholder");
    if (from == to || is_everywhere || !sent.emplace(input.source, to).second) continue;
    by_route[absl::StrCat(from, " to ", to)] += input.size;
    total += input.size;
  }
  Table table({">bytes", "tasks"});
  for (const auto& [route, size] : LargestFirst(by_route, std::mem_fn(&ByteCount::bytes))) {
    table.AddRow({FormatBytes(size), route});
  }
  return absl::StrCat("Between tasks in each step: ", CountOf(std::ssize(sent), "message"), ", ",
                      FormatBytes(total), "\n\n", table.ToString(most_rows));
}

std::string SummarizeFallbacks(const Constraints& constraints, size_t most_rows) {
  std::string text;
  for (const PlacerDevice& device : constraints.devices()) {
    if (!device.refuses) continue;
    for (const bool is_refused : {true, false}) {
      std::map<std::string, int> counts;
      for (const TypedNode& node : constraints.graph().nodes) {
        if (!device.has_kernel(node) && device.refuses(node) == is_refused)
          ++counts[DescribeKernel(node)];
      }
      Table table(
          {">nodes", absl::StrCat("fall back, since ", device.name.ToShortString(),
                                  is_refused ? "'s table refuses" : "'s table is silent on")});
      for (const auto& [kernel, count] : LargestFirst(counts, std::identity())) {
        table.AddRow({absl::StrCat(count), kernel});
      }
      text += table.ToString(most_rows);
    }
  }
  return text;
}

std::string SummarizePredictions(const Constraints& constraints, const Costs& costs,
                                 absl::Span<const NamedPlacement> placements,
                                 absl::Span<const double> memory_limits) {
  const auto format_time = [&](double seconds) {
    return FormatSeconds(seconds) + (costs.is_lower_bound() ? "+" : "");
  };
  Table steps({"strategy", ">predicted step", ">crossings", ">bytes"});
  PlacementReport report;
  for (const auto& [strategy, placement] : placements) {
    report = ReportPlacement(constraints, placement, costs);
    AddPrediction(report, constraints, costs);
    const std::vector<Crossing> crossings = report.FindCrossings();
    steps.AddRow({strategy, format_time(report.prediction.seconds), absl::StrCat(crossings.size()),
                  FormatBytes(TotalSize(crossings))});
  }
  Table devices({"device", ">busy", ">peak memory", ">limit"});
  for (size_t i = 0; i < report.prediction.devices.size(); ++i) {
    const auto& [busy_seconds, peak_bytes] = report.prediction.devices[i];
    devices.AddRow({report.devices[i], format_time(busy_seconds),
                    FormatBytes({peak_bytes, costs.is_lower_bound()}),
                    memory_limits[i] > 0 ? FormatBytes({memory_limits[i]}) : "-"});
  }
  return steps.ToString() + devices.ToString();
}

}  // namespace sluice::internal
