#include "importers/tensorflow/node_index.h"

#include <algorithm>

#include <absl/strings/strip.h>

#include "sluice/graph.h"

namespace sluice::internal {

NodeIndex::NodeIndex(proto::GraphDef& graph) {
  for (proto::NodeDef& node : *graph.mutable_node()) nodes_.emplace(node.name(), &node);
  for (const proto::NodeDef& node : graph.node()) {
    for (const std::string& input : node.input()) consumers_[Find(input)].push_back(&node);
  }
}

proto::NodeDef* NodeIndex::Find(absl::string_view input) const {
  const auto found = nodes_.find(TensorName::Parse(absl::StripPrefix(input, "^")).node);
  return found == nodes_.end() ? nullptr : found->second;
}

proto::NodeDef* NodeIndex::Find(absl::string_view input, absl::string_view op) const {
  proto::NodeDef* node = Find(input);
  return node != nullptr && node->op() == op ? node : nullptr;
}

absl::Span<const proto::NodeDef* const> NodeIndex::ConsumersOf(const proto::NodeDef& node) const {
  const auto found = consumers_.find(&node);
  if (found == consumers_.end()) return {};
  return found->second;
}

const proto::AttrValue& AttrOf(const proto::NodeDef& node, const std::string& name) {
  const auto found = node.attr().find(name);
  return found == node.attr().end() ? proto::AttrValue::default_instance() : found->second;
}

int CountDataInputs(const proto::NodeDef& node) {
  const auto is_data = [](const std::string& input) { return !input.starts_with('^'); };
  return static_cast<int>(std::ranges::count_if(node.input(), is_data));
}

const std::string& SharedNameOf(const proto::NodeDef& variable) {
  const std::string& shared_name = AttrOf(variable, "shared_name").s();
  return shared_name.empty() ? variable.name() : shared_name;
}

}  // namespace sluice::internal
