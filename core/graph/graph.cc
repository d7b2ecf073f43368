#include "sluice/graph.h"

#include <algorithm>

#include <absl/hash/hash.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "core/graph/graph_access.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice {
namespace {

uint32_t HashOfName(absl::string_view name) { return static_cast<uint32_t>(absl::HashOf(name)); }

}  // namespace

TensorName TensorName::Parse(absl::string_view text) {
  if (const size_t colon = text.rfind(':'); colon != absl::string_view::npos) {
    const absl::string_view digits = text.substr(colon + 1);
    int index = 0;
    if (std::ranges::all_of(digits, absl::ascii_isdigit) && absl::SimpleAtoi(digits, &index)) {
      return {.node = std::string(text.substr(0, colon)), .index = index};
    }
  }
  return {.node = std::string(text), .index = 0};
}

std::string TensorName::ToString() const {
  // The index of a node called "a:1" must be spelled out even when it is 0.
  const bool is_plain = index == 0 && node.find(':') == std::string::npos;
  return is_plain ? node : absl::StrCat(node, ":", index);
}

absl::Status Graph::AddNode(Node node) {
  SLUICE_RETURN_IF_ERROR(AddToIndex(node, static_cast<int>(nodes_.size())));
  nodes_.push_back(std::move(node));
  return absl::OkStatus();
}

absl::Status Graph::AddToIndex(const Node& node, int index) {
  if (node.name.empty()) {
    return InvalidArgument("node number %d (%s) has no name", index + 1, node.op);
  }
  if (!index_by_key_.try_emplace(KeyOf(node.name), index).second) {
    return InvalidArgument("two nodes are named %s", internal::Quoted(node.name));
  }
  return absl::OkStatus();
}

uint32_t Graph::KeyOf(absl::string_view name) const {
  for (uint32_t key = HashOfName(name);; ++key) {
    const auto found = index_by_key_.find(key);
    if (found == index_by_key_.end() || nodes_[found->second].name == name) return key;
  }
}

std::optional<int> Graph::IndexOf(absl::string_view name) const {
  const auto found = index_by_key_.find(KeyOf(name));
  if (found == index_by_key_.end()) return std::nullopt;
  return found->second;
}

const Node* Graph::Find(absl::string_view name) const {
  const std::optional<int> index = IndexOf(name);
  return index ? &nodes_[*index] : nullptr;
}

const std::map<std::string, Signature>& Graph::signatures() const {
  return internal::GraphAccess::Model(*this).signatures;
}

absl::StatusOr<Signature> Graph::FindSignature(const std::string& name) const {
  if (const auto found = signatures().find(name); found != signatures().end()) return found->second;
  return NotFound("there is no signature %s; the model has %s", internal::Quoted(name),
                  internal::ListOfKeys(signatures()));
}

absl::StatusOr<Graph> internal::GraphAccess::FromNodes(std::vector<Node> nodes) {
  Graph graph;
  graph.nodes_ = std::move(nodes);
  graph.index_by_key_.reserve(graph.nodes_.size());
  for (int index = 0; index < std::ssize(graph.nodes_); ++index) {
    // The index of a large graph is not in the cache.
    if (const int ahead = index + 8; ahead < std::ssize(graph.nodes_)) {
      graph.index_by_key_.prefetch(HashOfName(graph.nodes_[ahead].name));
    }
    SLUICE_RETURN_IF_ERROR(graph.AddToIndex(graph.nodes_[index], index));
  }
  return graph;
}

}  // namespace sluice
