#include "placer/logs/log_reasons.h"

#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "placer/explainer.h"

namespace sluice::internal {
namespace {

using LoggedNodes = absl::flat_hash_map<absl::string_view, const PlacementLog::Node*>;

std::vector<PlacerDevice> DevicesIn(const PlacementLog& log, const LoggedNodes& logged,
                                    const TypedGraph& graph) {
  std::map<std::string, std::set<std::string>> kernels_by_type;
  for (const TypedNode& node : graph.nodes) {
    const auto found = logged.find(node.name);
    if (found == logged.end()) continue;
    kernels_by_type[found->second->device.parts[DeviceName::kType]].insert(DescribeKernel(node));
  }
  std::map<std::string, DeviceName> names;
  for (const PlacementLog::Node& node : log.nodes) {
    // Each task has a CPU, whether or not the log shows a node on it.
    DeviceName cpu = node.device;
    cpu.parts[DeviceName::kType] = "CPU";
    cpu.parts[DeviceName::kIndex] = "0";
    for (const DeviceName& name : {node.device, cpu}) names.try_emplace(name.ToString(), name);
  }
  std::vector<PlacerDevice> devices;
  for (const auto& [text, name] : names) {
    PlacerDevice& device =
        devices.emplace_back(PlacerDevice{.name = name, .has_kernel = {}, .is_from_log = true});
    device.has_kernel = [is_cpu = device.is_cpu(),
                         kernels = kernels_by_type[device.type()]](const TypedNode& node) {
      return is_cpu || kernels.contains(DescribeKernel(node));
    };
  }
  SortByPriority(devices);
  return devices;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> InferReasons(const PlacementLog& log,
                                                              const TypedGraph& graph,
                                                              const Graph& source) {
  LoggedNodes logged;
  for (const PlacementLog::Node& node : log.nodes) logged[node.name] = &node;
  const std::vector<PlacerDevice> devices = DevicesIn(log, logged, graph);
  const absl::StatusOr<Constraints> constraints =
      Constraints::Of(graph, devices, {.soft_placement = true});
  if (!constraints.ok()) return {};

  // The log does not say which version of TensorFlow wrote it, so both kinds of heuristics are
  // tried.
  const Placement early = PlaceSimply(*constraints, Heuristics::kSameType, &source);
  const Placement later = PlaceSimply(*constraints, Heuristics::kAnyType, &source);
  const Explainer explains_early(*constraints, early);
  const Explainer explains_later(*constraints, later);
  std::vector<std::pair<std::string, std::string>> reasons;
  for (int id = 0; id < constraints->num_nodes(); ++id) {
    const auto found = logged.find(graph.nodes[id].name);
    if (found == logged.end()) continue;
    const PlacementLog::Node& node = *found->second;
    const DeviceName& expected = devices[early[id].device].name;
    std::string reason = explains_early.Explain(id);
    if (expected != node.device) {
      reason = devices[later[id].device].name == node.device
                   ? explains_later.Explain(id)
                   : absl::StrCat("line ", node.line, " of the log says so, though the rules give ",
                                  expected.ToShortString(), ": ", reason);
    }
    reasons.emplace_back(node.name, std::move(reason));
  }
  return reasons;
}

}  // namespace sluice::internal
