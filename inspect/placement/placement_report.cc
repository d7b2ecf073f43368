#include "inspect/placement/placement_report.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>

#include "core/flow/lower.h"
#include "placer/explainer.h"
#include "placer/logs/log_reasons.h"

namespace sluice::internal {
namespace {

using SizesByName = absl::flat_hash_map<std::pair<std::string, int>, ByteCount>;

SizesByName InferSizes(const TypedGraph& typed) {
  const Costs costs(typed);
  SizesByName sizes;
  for (const TypedNode& node : typed.nodes) {
    for (const Endpoint input : node.inputs) {
      sizes[{typed.nodes[input.node].name, input.index}] = costs.SizeOf(input);
    }
  }
  return sizes;
}

}  // namespace

std::vector<PlacementReport::Crossing> PlacementReport::FindCrossings() const {
  std::vector<Crossing> crossings;
  absl::flat_hash_map<std::pair<Endpoint, int>, size_t> position;  // By source and device.
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const Node& consumer = nodes[id];
    for (const Input& input : consumer.inputs) {
      const Node& producer = nodes[input.source.node];
      if (producer.device == consumer.device) continue;
      if (!producer.is_selected && !consumer.is_selected) continue;
      const auto [entry, is_new] =
          position.try_emplace({input.source, consumer.device}, crossings.size());
      if (is_new) crossings.push_back({input, {}});
      std::vector<int>& consumers = crossings[entry->second].consumers;
      if (consumers.empty() || consumers.back() != id) consumers.push_back(id);
    }
  }
  std::ranges::stable_sort(crossings, std::greater(),
                           [](const Crossing& crossing) { return crossing.input.size.bytes; });
  return crossings;
}

std::string PlacementReport::NameOf(Endpoint source) const {
  const std::string& name = nodes[source.node].name;
  return source.index == Endpoint::kControl ? "^" + name
                                            : TensorName{name, source.index}.ToString();
}

PlacementReport ReportPlacement(const Constraints& constraints, const Placement& placement,
                                const Costs& costs) {
  PlacementReport report;
  for (const PlacerDevice& device : constraints.devices()) {
    report.devices.push_back(device.name.ToShortString());
  }
  const Explainer explainer(constraints, placement);
  for (int id = 0; id < constraints.num_nodes(); ++id) {
    const TypedNode& typed = constraints.graph().nodes[id];
    const Choice& choice = placement[id];
    // The end that is further from the first device is to blame, unless the other could follow it.
    const bool could_follow = choice.reason == Choice::Reason::kKeepsType;
    PlacementReport::Node node = {
        .name = typed.name,
        .op = typed.op->name,
        .device = choice.device,
        .reason = explainer.Explain(id),
        .cause = explainer.CauseOf(id),
        .blame = could_follow ? constraints.num_devices() : choice.device};
    for (const Endpoint input : typed.inputs) node.inputs.push_back({input, costs.SizeOf(input)});
    for (const int input : typed.control_inputs) {
      node.inputs.push_back({{input, Endpoint::kControl}, {}});
    }
    report.nodes.push_back(std::move(node));
  }
  return report;
}

void AddPrediction(PlacementReport& report, const Constraints& constraints, const Costs& costs) {
  std::vector<int> device_of;
  device_of.reserve(report.nodes.size());
  for (PlacementReport::Node& node : report.nodes) {
    node.seconds =
        costs.RunSeconds(static_cast<int>(device_of.size()), constraints.devices()[node.device]);
    device_of.push_back(node.device);
  }
  const Simulator simulator(constraints.graph(), costs, constraints.devices());
  report.prediction = simulator.Predict(device_of);
  report.is_prediction_lower_bound = costs.is_lower_bound();
  report.critical_path = simulator.FindCriticalPath(device_of);
}

PlacementReport ReportLog(const PlacementLog& log) {
  // Accelerators first, so that devices get the colours that `place` would give them.
  const auto key_of = [](const PlacementLog::Node& node) {
    return std::pair(node.device.parts[DeviceName::kType] == "CPU", node.device.ToShortString());
  };
  std::map<std::pair<bool, std::string>, int> positions;
  for (const PlacementLog::Node& node : log.nodes) positions.try_emplace(key_of(node));
  PlacementReport report;
  for (auto& [key, position] : positions) {
    position = static_cast<int>(report.devices.size());
    report.devices.push_back(key.second);
  }
  for (const PlacementLog::Node& node : log.nodes) {
    report.nodes.push_back({.name = node.name,
                            .op = node.op,
                            .device = positions[key_of(node)],
                            .reason = absl::StrCat("line ", node.line, " of the log says so")});
  }
  return report;
}

absl::Status AddGraph(PlacementReport& report, const PlacementLog& log, const Graph& graph,
                      const OpRegistry& ops, const WarningSink& warn) {
  absl::flat_hash_map<std::string, int> logged;
  Request request;
  for (int id = 0; id < std::ssize(report.nodes); ++id) {
    const std::string& name = report.nodes[id].name;
    if (graph.Find(name) == nullptr) continue;
    logged[name] = id;
    request.targets.push_back(name);
  }
  if (logged.empty()) return InvalidArgument("it has none of the nodes that the log names");
  if (const size_t missing = report.nodes.size() - logged.size(); missing > 0) {
    warn(absl::StrFormat("it lacks %d of the log's %d nodes", missing, report.nodes.size()));
  }
  const Graph lowered = Lower(graph, ops, Loops::kLower);
  const absl::StatusOr<TypedGraph> typed = Resolve(lowered, request, ops);
  SizesByName sizes;
  if (typed.ok()) {
    sizes = InferSizes(*typed);
    for (auto& [name, reason] : InferReasons(log, *typed, lowered)) {
      if (const auto id = logged.find(name); id != logged.end()) {
        report.nodes[id->second].reason = std::move(reason);
      }
    }
  } else {
    warn(absl::StrCat("sizes are not known: ", typed.status().message()));
  }

  for (const auto& [name, id] : logged) {
    const Node& node = *graph.Find(name);
    const auto add_input = [&, consumer = id](const std::string& from, int index, ByteCount size) {
      const auto producer = logged.find(from);
      if (producer == logged.end()) return;
      report.nodes[consumer].inputs.push_back({{producer->second, index}, size});
    };
    for (const auto& [from, index] : node.inputs) {
      add_input(from, index, typed.ok() ? sizes[{from, index}] : ByteCount{0, true});
    }
    for (const std::string& from : node.control_inputs) {
      add_input(from, Endpoint::kControl, {});
    }
    report.nodes[id].op = node.op;
  }
  return absl::OkStatus();
}

std::string DeviceColor(int device) {
  constexpr std::array kColors = {"#8ec5f0", "#f7bd6a", "#93d6a5", "#e8a3c9",
                                  "#c3b1f0", "#e9e07a", "#f29e8e", "#b9c4cc"};
  return kColors[device % kColors.size()];
}

}  // namespace sluice::internal
