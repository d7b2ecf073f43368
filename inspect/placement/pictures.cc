#include "inspect/placement/pictures.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "core/words.h"
#include "inspect/json.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr size_t kMostUnfoldedNodes = 60;

constexpr absl::string_view kPage =
#include "inspect/placement_page.inc"
    ;

// Graphviz reads both backslash escapes and HTML entities in a quoted string.
std::string DotText(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

// JSON has no infinity, and a sum over a graph that never runs can reach it.
double Finite(double value) { return std::min(value, 1e30); }

// A box of the DOT file: a node, or those of one scope on one device.
struct DotBox {
  std::string scope;
  const PlacementReport::Node* first;
  int64_t num_nodes = 0;
};

// All edges from one box to another.
struct DotArrow {
  std::set<Endpoint> sources;
  ByteCount size;
  bool is_control = true;
};
using DotArrows = std::map<std::pair<size_t, size_t>, DotArrow>;  // By the boxes at their ends.

std::string PrintDot(const PlacementReport& report, const std::vector<DotBox>& boxes,
                     const DotArrows& arrows) {
  std::string dot = "digraph placement {\n  node [shape=box, style=\"filled,rounded\"];\n";
  for (size_t i = 0; i < boxes.size(); ++i) {
    const auto& [scope, node, num_nodes] = boxes[i];
    absl::StrAppendFormat(&dot, "  n%d [label=\"%s\\n%s on %s\", fillcolor=\"%s\"];\n", i,
                          DotText(num_nodes == 1 ? node->name : scope + "/"),
                          DotText(num_nodes == 1 ? node->op : CountOf(num_nodes, "node")),
                          report.devices[node->device], DeviceColor(node->device));
  }
  for (const auto& [ends, arrow] : arrows) {
    const bool crosses = boxes[ends.first].first->device != boxes[ends.second].first->device;
    absl::StrAppendFormat(&dot, "  n%d -> n%d [style=%s, color=%s, label=\"%s\"];\n", ends.first,
                          ends.second, arrow.is_control ? "dashed" : "solid",
                          crosses ? "red" : "gray40",
                          crosses && !arrow.is_control ? FormatBytes(arrow.size) : "");
  }
  return dot + "}\n";
}

}  // namespace

std::string PlacementToHtml(const PlacementReport& report) {
  Json devices = Json::array();
  for (int i = 0; i < std::ssize(report.devices); ++i) {
    Json& device =
        devices.emplace_back(Json{{"name", report.devices[i]}, {"color", DeviceColor(i)}});
    if (report.prediction.devices.empty()) continue;
    device["busySeconds"] = Finite(report.prediction.devices[i].busy_seconds);
    device["peakBytes"] = Finite(report.prediction.devices[i].peak_bytes);
  }
  // Many nodes share an op or a reason, so each text is stored once.
  Json texts = Json::array();
  absl::flat_hash_map<absl::string_view, size_t> positions;
  const auto position_of = [&](const std::string& text) {
    const auto [entry, is_new] = positions.try_emplace(text, texts.size());
    if (is_new) texts.push_back(text);
    return entry->second;
  };
  Json nodes = Json::array();
  Json edges = Json::array();
  for (const PlacementReport::Node& node : report.nodes) {
    for (const auto& [source, size] : node.inputs) {
      edges.push_back(Json::array({source.node, source.index, nodes.size(), Finite(size.bytes),
                                   size.is_lower_bound ? 1 : 0}));
    }
    nodes.push_back(
        Json::array({node.name, position_of(node.op), node.device, position_of(node.reason),
                     node.is_selected ? 1 : 0, Finite(node.seconds)}));
  }
  Json data = {
      {"title", report.title},
      {"stepSeconds",
       report.prediction.devices.empty() ? Json() : Json(Finite(report.prediction.seconds))},
      {"isLowerBound", report.is_prediction_lower_bound},
      {"criticalPath", report.critical_path}};
  data["devices"] = std::move(devices);
  data["texts"] = std::move(texts);
  data["nodes"] = std::move(nodes);
  data["edges"] = std::move(edges);
  // Without '<', nothing in the data can end its script element.
  const std::string text = absl::StrReplaceAll(JsonText(data), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPage, {{"{{data}}", text}});
}

std::string PlacementToDot(const PlacementReport& report, bool may_fold) {
  const bool folds = may_fold && report.nodes.size() > kMostUnfoldedNodes;
  std::vector<DotBox> boxes;
  std::vector<size_t> box_of;
  absl::flat_hash_map<std::pair<std::string, int>, size_t> positions;  // By scope and device.
  for (const PlacementReport::Node& node : report.nodes) {
    const std::string scope = folds ? node.name.substr(0, node.name.find('/')) : node.name;
    const auto [entry, is_new] = positions.try_emplace({scope, node.device}, boxes.size());
    if (is_new) boxes.push_back({scope, &node});
    ++boxes[entry->second].num_nodes;
    box_of.push_back(entry->second);
  }
  DotArrows arrows;
  for (size_t id = 0; id < report.nodes.size(); ++id) {
    for (const auto& [source, size] : report.nodes[id].inputs) {
      if (box_of[source.node] == box_of[id]) continue;
      DotArrow& arrow = arrows[{box_of[source.node], box_of[id]}];
      if (arrow.sources.insert(source).second) arrow.size += size;
      arrow.is_control &= source.index == Endpoint::kControl;
    }
  }

  return PrintDot(report, boxes, arrows);
}

}  // namespace sluice::internal
