#include "inspect/placement/pictures.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "inspect/json.h"
#include "inspect/table.h"

namespace sluice::internal {
namespace {

constexpr absl::string_view kPage =
#include "inspect/placement_page.inc"
    ;

// Graphviz reads both backslash escapes and HTML entities in a quoted string.
std::string DotText(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

}  // namespace

std::string PlacementToHtml(const PlacementReport& report) {
  Json data = {{"title", report.title}, {"devices", Json::array()}, {"nodes", Json::array()}};
  for (int device = 0; device < std::ssize(report.devices); ++device) {
    data["devices"].push_back({{"name", report.devices[device]}, {"color", DeviceColor(device)}});
  }
  for (const PlacementReport::Node& node : report.nodes) {
    Json inputs = Json::array();
    for (const auto& [source, size] : node.inputs) {
      const bool is_control = source.index == Endpoint::kControl;
      inputs.push_back(Json::array({source.node, is_control ? "control" : FormatBytes(size)}));
    }
    data["nodes"].push_back(Json::array(
        {node.name, node.op, node.device, node.reason, node.is_selected, std::move(inputs)}));
  }
  // Without '<', nothing in the data can end its script element.
  const std::string text = absl::StrReplaceAll(JsonText(data), {{"<", "\\u003c"}});
  return absl::StrReplaceAll(kPage, {{"{{data}}", text}});
}

std::string PlacementToDot(const PlacementReport& report) {
  std::string dot = "digraph placement {\n  node [shape=box, style=\"filled,rounded\"];\n";
  for (int id = 0; id < std::ssize(report.nodes); ++id) {
    const PlacementReport::Node& node = report.nodes[id];
    absl::StrAppendFormat(&dot, "  n%d [label=\"%s\\n%s on %s\", fillcolor=\"%s\"];\n", id,
                          DotText(node.name), DotText(node.op), report.devices[node.device],
                          DeviceColor(node.device));
    for (const auto& [source, size] : node.inputs) {
      const bool is_control = source.index == Endpoint::kControl;
      const bool crosses = report.nodes[source.node].device != node.device;
      absl::StrAppendFormat(&dot, "  n%d -> n%d [style=%s, color=%s, label=\"%s\"];\n", source.node,
                            id, is_control ? "dashed" : "solid", crosses ? "red" : "gray40",
                            crosses && !is_control ? FormatBytes(size) : "");
    }
  }
  return dot + "}\n";
}

}  // namespace sluice::internal
