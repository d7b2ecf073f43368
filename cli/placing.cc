#include "cli/placing.h"

#include <algorithm>
#include <utility>

#include <absl/strings/str_cat.h>

#include "inspect/placement/placement_summary.h"
#include "inspect/timing/chrome_trace.h"
#include "placer/balanced_placer.h"
#include "placer/devices/profile.h"
#include "placer/devices/tasks.h"
#include "sluice/file.h"

namespace sluice::internal::cli {

WarningSink WarnAbout(const std::string& file) {
  return [file](absl::string_view warning) { PrintWarning(absl::StrCat(file, ": ", warning)); };
}

absl::StatusOr<std::vector<PlacerDevice>> LoadDevices(const PlacementFlags& flags) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<PlacerDevice> devices,
                          CpuDevices(flags.cpu_devices, GlobalKernels()));
  for (const auto& [name, file] : flags.profiles) {
    SLUICE_ASSIGN_OR_RETURN(std::string table, ReadFile(file));
    SLUICE_ASSIGN_OR_RETURN(
        devices.emplace_back(),
        WithContext(file, ParseProfile(name, std::move(table), GlobalOps(), WarnAbout(file))));
  }
  SortByPriority(devices);
  if (flags.cluster.empty()) return devices;
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> tasks, ParseJobs(flags.cluster));
  return OnEachTask(devices, tasks);
}

absl::StatusOr<Measurements> LoadMeasurements(const PlacementFlags& flags, const Graph& graph) {
  if (flags.costs.empty()) return Measurements();
  SLUICE_ASSIGN_OR_RETURN(const std::string json, ReadFile(flags.costs));
  SLUICE_ASSIGN_OR_RETURN(Measurements measurements,
                          WithContext(flags.costs, ChromeTrace::ReadMeasurements(json)));
  const auto is_measured = [&](const Node& node) { return measurements.contains(node.name); };
  if (std::ranges::none_of(graph.nodes(), is_measured)) {
    return InvalidArgument("%s: it has none of the nodes of %s", flags.costs, graph.source());
  }
  return measurements;
}

Placements::Placements(const Constraints& constraints, const Costs& costs,
                       const PlacementFlags& flags)
    : simple(PlaceSimply(constraints, flags.heuristics)) {
  if (flags.is_balanced) balanced = PlaceBalanced(constraints, costs, simple);
}

std::string Placements::Compare(const Constraints& constraints, const Costs& costs) const {
  std::vector<NamedPlacement> rows = {{"simple", simple}};
  if (balanced) rows.push_back({"balanced", *balanced});
  return SummarizePredictions(constraints, costs, rows);
}

}  // namespace sluice::internal::cli
