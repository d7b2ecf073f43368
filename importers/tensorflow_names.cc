// Sluice takes any name for a node. TensorFlow takes few characters, and no "_" at the start.

#include <algorithm>

#include <absl/strings/ascii.h>

#include "core/graph/graph_access.h"
#include "core/graph/unique_names.h"
#include "core/guard.h"
#include "sluice/export.h"

namespace sluice {
namespace internal {
namespace {

using NewNames = std::map<std::string, std::string>;

std::string AcceptedFormOf(std::string name) {
  const auto may_start = [](char c) { return absl::ascii_isalnum(c) || c == '.'; };
  const auto is_refused = [&](char c) { return !may_start(c) && c != '-' && c != '/' && c != '>'; };
  std::ranges::replace_if(name, is_refused, '_');
  name.erase(name.begin(), std::ranges::find_if(name, may_start));
  return name.empty() ? "node" : name;
}

absl::StatusOr<NewNames> RenameRefusedNodes(Graph& graph) {
  UniqueNames names;
  for (const Node& node : graph.nodes()) names.Reserve(node.name);
  NewNames renamed;
  for (const Node& node : graph.nodes()) {
    const std::string accepted = AcceptedFormOf(node.name);
    if (accepted != node.name) renamed[node.name] = names.Take(accepted);
  }
  const auto rename = [&](std::string& name) {
    if (const auto found = renamed.find(name); found != renamed.end()) name = found->second;
  };
  for (Node& node : GraphAccess::TakeNodes(graph)) {
    rename(node.name);
    for (TensorName& input : node.inputs) rename(input.node);
    std::ranges::for_each(node.control_inputs, rename);
    SLUICE_RETURN_IF_ERROR(graph.AddNode(std::move(node)));
  }
  return renamed;
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::map<std::string, std::string>> RenameForTensorFlow(Graph& graph) {
  return internal::CatchExceptions([&] { return internal::RenameRefusedNodes(graph); });
}

}  // namespace sluice
