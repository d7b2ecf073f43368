#include "sluice/graph.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>

#include "core/graph/graph_access.h"
#include "core/words.h"
#include "sluice/status.h"

namespace sluice {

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
  if (node.name.empty()) {
    return InvalidArgument("node number %d (%s) has no name", nodes_.size() + 1, node.op);
  }
  if (!index_by_name_.try_emplace(node.name, static_cast<int>(nodes_.size())).second) {
    return InvalidArgument("two nodes are named %s", internal::Quoted(node.name));
  }
  nodes_.push_back(std::move(node));
  return absl::OkStatus();
}

std::optional<int> Graph::IndexOf(absl::string_view name) const {
  const auto found = index_by_name_.find(name);
  if (found == index_by_name_.end()) return std::nullopt;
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

}  // namespace sluice
