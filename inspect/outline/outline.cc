#include "inspect/outline/outline.h"

#include <algorithm>
#include <utility>

#include "core/flow/roles.h"
#include "core/geometry/axes.h"

namespace sluice::internal {
namespace {

// The arguments of a call pass through one IdentityN, but have nothing else in common.
Ids Opposite(const Outline::Node& node, int value, const Ids& near, const Ids& far) {
  if (node.op != "IdentityN" || near.size() != far.size()) return far;
  Ids opposite;
  for (size_t i = 0; i < near.size(); ++i) {
    if (near[i] == value) opposite.push_back(far[i]);
  }
  return opposite;
}

class Walk {
 public:
  Walk(const Outline& outline, Ids values, const Passable& passable)
      : passable_(passable),
        waiting_(std::move(values)),
        reach_{std::vector<bool>(outline.values.size()), std::vector<bool>(outline.nodes.size())} {}

  // The next tensor to go on from.
  std::optional<int> Next() {
    while (!waiting_.empty()) {
      const int value = waiting_.back();
      waiting_.pop_back();
      if (reach_.values[value]) continue;
      reach_.values[value] = true;
      if (!passable_ || passable_(value)) return value;
    }
    return std::nullopt;
  }
  void Add(const Ids& values) { waiting_.insert(waiting_.end(), values.begin(), values.end()); }
  // False if it has been here before.
  bool Enter(int node) {
    const bool is_new = !reach_.nodes[node];
    reach_.nodes[node] = true;
    return is_new;
  }
  Reach Finish() && { return std::move(reach_); }

 private:
  const Passable& passable_;
  Ids waiting_;
  Reach reach_;
};

Reach AlongData(const Outline& outline, const Ids& values, const Passable& passable, bool goes_up) {
  Walk walk(outline, values, passable);
  while (const std::optional<int> value = walk.Next()) {
    const Outline::Value& at = outline.values[*value];
    for (const int id : goes_up ? at.producers : at.readers) {
      const Outline::Node& node = outline.nodes[id];
      if (!walk.Enter(id) && node.op != "IdentityN") continue;
      walk.Add(goes_up ? Opposite(node, *value, node.outputs, node.inputs)
                       : Opposite(node, *value, node.inputs, node.outputs));
    }
  }
  return std::move(walk).Finish();
}

Ids IdsBelow(size_t count, const std::function<bool(int)>& holds) {
  Ids ids;
  for (int id = 0; std::cmp_less(id, count); ++id) {
    if (holds(id)) ids.push_back(id);
  }
  return ids;
}

}  // namespace

std::optional<int> Outline::Find(absl::string_view tensor) const {
  auto found = value_named.find(tensor);
  if (found == value_named.end() && !listing) {
    found = value_named.find(TensorName::Parse(tensor).ToString());
  }
  return found == value_named.end() ? std::nullopt : std::optional(found->second);
}

int Outline::FindOrMention(const std::string& tensor) {
  const auto [entry, is_new] = value_named.try_emplace(tensor, values.size());
  if (is_new) values.push_back({.name = tensor, .is_defined = false});
  return entry->second;
}

void Outline::AddInput(int node, int value) {
  nodes[node].inputs.push_back(value);
  Ids& readers = values[value].readers;
  if (readers.empty() || readers.back() != node) readers.push_back(node);
}

Ids Outline::DependenciesOf(int node) const {
  Ids earlier = nodes[node].after;
  for (const int input : nodes[node].inputs) {
    for (const int producer : values[input].producers) {
      const bool is_back_edge = nodes[node].traits.flow == FlowRole::kMerge &&
                                nodes[producer].traits.flow == FlowRole::kNextIteration;
      if (!is_back_edge) earlier.push_back(producer);
    }
  }
  return earlier;
}

bool Outline::HasImportFaults() const {
  return std::ranges::count(faults, Fault::kImport, &Fault::kind) > 0;
}

void Outline::Sort() {
  std::vector<Ids> dependents(nodes.size());
  Ids waiting_for(nodes.size());
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const Ids earlier = DependenciesOf(id);
    for (const int node : earlier) dependents[node].push_back(id);
    waiting_for[id] = static_cast<int>(earlier.size());
    if (earlier.empty()) order.push_back(id);
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (const int dependent : dependents[order[done]]) {
      if (--waiting_for[dependent] == 0) order.push_back(dependent);
    }
  }
}

Reach Upstream(const Outline& outline, const Ids& values, const Passable& passable) {
  return AlongData(outline, values, passable, /*goes_up=*/true);
}

Reach Downstream(const Outline& outline, const Ids& values, const Passable& passable) {
  return AlongData(outline, values, passable, /*goes_up=*/false);
}

Reach Needed(const Outline& outline, const Ids& values, const Ids& nodes,
             const Passable& passable) {
  Walk walk(outline, values, passable);
  for (Ids waiting = nodes;;) {
    while (!waiting.empty()) {
      const int id = waiting.back();
      waiting.pop_back();
      if (!walk.Enter(id)) continue;
      const Outline::Node& node = outline.nodes[id];
      walk.Add(node.inputs);
      waiting.insert(waiting.end(), node.after.begin(), node.after.end());
    }
    const std::optional<int> value = walk.Next();
    if (!value) return std::move(walk).Finish();
    waiting = outline.values[*value].producers;
  }
}

Ids ValuesWhere(const Outline& outline, const std::function<bool(int)>& holds) {
  return IdsBelow(outline.values.size(), holds);
}

Ids NodesWhere(const Outline& outline, const std::function<bool(int)>& holds) {
  return IdsBelow(outline.nodes.size(), holds);
}

std::vector<std::string> ValueNames(const Outline& outline, const Ids& values) {
  std::vector<std::string> names(values.size());
  std::ranges::transform(values, names.begin(), [&](int id) { return outline.values[id].name; });
  return names;
}

std::vector<std::string> NodeNames(const Outline& outline, const Ids& nodes) {
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [&](int id) { return outline.nodes[id].name; });
  return names;
}

Amount AmountOf(const Outline& outline, const Ids& values) {
  Amount amount;
  for (const int id : values) {
    const Outline::Value& value = outline.values[id];
    const Dim count = ElementCount(value.shape);
    if (count == kUnknownDim) continue;
    amount.elements = AddDims(amount.elements, count);
    amount.bytes = AddDims(amount.bytes, MultiplyDims(count, DTypeSize(value.dtype)));
  }
  return amount;
}

}  // namespace sluice::internal
