#include "core/wire/split_graph.h"

#include <cstdint>
#include <functional>
#include <utility>

#include <absl/strings/strip.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/wire_format_lite.h>

namespace sluice::internal {
namespace {

using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr uint32_t kNodeTag =
    Wire::MakeTag(proto::GraphDef::kNodeFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED);
constexpr uint32_t kAttrTag =
    Wire::MakeTag(proto::NodeDef::kAttrFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED);

CodedInputStream StreamOf(absl::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Takes fields from the start of `message` while their tags match, and returns their bytes. It
// stops at a damaged field.
template <typename Matches>
absl::string_view TakeFields(absl::string_view& message, const Matches& matches) {
  CodedInputStream in = StreamOf(message);
  int size = 0;
  for (uint32_t tag = in.ReadTag(); tag != 0 && matches(tag) && Wire::SkipField(&in, tag);
       tag = in.ReadTag()) {
    size = in.CurrentPosition();
  }
  const absl::string_view taken = message.substr(0, size);
  message.remove_prefix(size);
  return taken;
}

// The bytes of each node. The other fields are added to `others`.
std::optional<std::vector<absl::string_view>> FindNodes(absl::string_view graph,
                                                        std::string& others) {
  std::vector<absl::string_view> nodes;
  for (CodedInputStream in = StreamOf(graph); in.CurrentPosition() < std::ssize(graph);) {
    const int start = in.CurrentPosition();
    if (const uint32_t tag = in.ReadTag(); tag == kNodeTag) {
      int size = 0;
      if (!in.ReadVarintSizeAsInt(&size) || !in.Skip(size)) return std::nullopt;
      nodes.push_back(graph.substr(in.CurrentPosition() - size, size));
    } else {
      if (!Wire::SkipField(&in, tag)) return std::nullopt;
      others.append(graph.data() + start, in.CurrentPosition() - start);
    }
  }
  return nodes;
}

bool Parse(absl::string_view bytes, google::protobuf::MessageLite& message) {
  return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

// `def` has no attrs. It is left with the remainder alone.
void AddNode(proto::NodeDef& def, int attr_map, SplitGraph& graph) {
  graph.nodes.push_back(BareNodeOf(def));
  graph.attr_map_of.push_back(attr_map);
  def.clear_name();
  def.clear_op();
  def.clear_device();
  def.clear_input();
  if (def.ByteSizeLong() > 0) {
    graph.node_remainders[graph.nodes.back().name] = def.SerializeAsString();
  }
}

// Returns the number of the map that has them now.
int MoveAttrs(proto::NodeDef& def, SplitGraph& graph) {
  graph.attr_maps.emplace_back().swap(*def.mutable_attr());
  return static_cast<int>(graph.attr_maps.size()) - 1;
}

class NodeParser {
 public:
  explicit NodeParser(SplitGraph& graph) : graph_(graph) {}

  // `node` must outlive the parser.
  bool Add(absl::string_view node) {
    absl::string_view tail = node;
    const auto is_other = [](uint32_t tag) { return tag != kAttrTag; };
    const absl::string_view head = TakeFields(tail, is_other);
    const absl::string_view attrs = TakeFields(tail, std::not_fn(is_other));
    const absl::string_view others = TakeFields(tail, is_other);
    // Protobuf writes the attrs side by side. If they are not, it reads or refuses the whole node.
    if (!tail.empty()) {
      if (!Parse(node, def_)) return false;
      AddNode(def_, MoveAttrs(def_, graph_), graph_);
      return true;
    }
    const auto [map, is_new] = map_by_bytes_.try_emplace(attrs);
    if (is_new) {
      if (!Parse(attrs, def_)) return false;
      map->second = MoveAttrs(def_, graph_);
    }
    without_attrs_.assign(head.data(), head.size()).append(others.data(), others.size());
    if (!Parse(without_attrs_, def_)) return false;
    AddNode(def_, map->second, graph_);
    return true;
  }

 private:
  SplitGraph& graph_;
  // These two serve all nodes, which spares allocating their strings.
  std::string without_attrs_;
  proto::NodeDef def_;
  absl::flat_hash_map<absl::string_view, int> map_by_bytes_;
};

}  // namespace

SplitGraph SplitGraph::Of(proto::GraphDef def) {
  SplitGraph graph;
  graph.nodes.reserve(def.node_size());
  for (proto::NodeDef& node : *def.mutable_node()) AddNode(node, MoveAttrs(node, graph), graph);
  def.mutable_node()->DeleteSubrange(0, def.node_size());
  graph.rest = std::move(def);
  return graph;
}

std::optional<SplitGraph> SplitGraph::Parse(absl::string_view content) {
  const google::protobuf::LogSilencer silence;  // It would log the strings that are not UTF-8.
  std::string others;
  const std::optional<std::vector<absl::string_view>> nodes = FindNodes(content, others);
  SplitGraph graph;
  if (!nodes || !graph.rest.ParseFromString(others)) return std::nullopt;
  graph.nodes.reserve(nodes->size());
  graph.attr_map_of.reserve(nodes->size());
  NodeParser parser(graph);
  for (const absl::string_view node : *nodes) {
    if (!parser.Add(node)) return std::nullopt;
  }
  return graph;
}

Node BareNodeOf(const proto::NodeDef& def) {
  Node node = {.name = def.name(), .op = def.op(), .device = def.device()};
  for (absl::string_view input : def.input()) {
    if (absl::ConsumePrefix(&input, "^")) {
      node.control_inputs.emplace_back(input);
    } else {
      node.inputs.push_back(TensorName::Parse(input));
    }
  }
  return node;
}

}  // namespace sluice::internal
