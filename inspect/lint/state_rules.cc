// Rules about reading and writing variables.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <ranges>

#include <absl/strings/str_cat.h>

#include "inspect/lint/rules.h"
#include "inspect/outline/roles.h"

namespace sluice::internal {
namespace {

struct Access {
  int node;
  int variable;
};

// For each node, how it stands to each of up to 64 writes, a bit for each.
struct WriteOrder {
  WriteOrder(const Outline& outline, const std::vector<Ids>& earlier,
             absl::Span<const Access> writes)
      : follows(outline.nodes.size()) {
    for (size_t bit = 0; bit < writes.size(); ++bit) follows[writes[bit].node] |= 1ULL << bit;
    precedes = follows;
    for (const int id : outline.order) {
      for (const int other : earlier[id]) follows[id] |= follows[other];
    }
    runs_with = follows;
    for (const int id : std::views::reverse(outline.order)) {
      for (const int other : earlier[id]) {
        precedes[other] |= precedes[id];
        runs_with[other] |= runs_with[id];
      }
    }
  }

  uint64_t Unordered(int node) const { return runs_with[node] & ~follows[node] & ~precedes[node]; }

  std::vector<uint64_t> follows;
  std::vector<uint64_t> precedes;
  std::vector<uint64_t> runs_with;  // Some node needs both.
};

// In branches and loops, two accesses may never meet.
std::vector<Access> UnconditionalAccesses(const Outline& outline, Ids Outline::Node::* variables) {
  std::vector<Access> accesses;
  for (const int id : outline.order) {
    if (outline.nodes[id].is_conditional) continue;
    for (const int variable : outline.nodes[id].*variables) accesses.push_back({id, variable});
  }
  return accesses;
}

// For each variable that has any, a write and another access that may come in either order.
std::map<int, std::pair<int, int>> FindRaces(const Outline& outline) {
  const std::vector<Access> writes = UnconditionalAccesses(outline, &Outline::Node::writes);
  std::vector<Access> others = UnconditionalAccesses(outline, &Outline::Node::reads);
  // Sums come out alike in any order, but not what an assignment meets.
  std::ranges::copy_if(writes, std::back_inserter(others), [&](const Access& write) {
    return IsAssignment(outline.nodes[write.node]);
  });
  std::vector<Ids> earlier(outline.nodes.size());
  for (const int id : outline.order) earlier[id] = outline.DependenciesOf(id);

  std::map<int, std::pair<int, int>> races;
  for (size_t first = 0; first < writes.size(); first += 64) {
    const auto batch = absl::MakeSpan(writes).subspan(first, 64);
    const WriteOrder order(outline, earlier, batch);
    for (const Access& other : others) {
      for (uint64_t bits = order.Unordered(other.node); bits != 0; bits &= bits - 1) {
        const Access& write = batch[std::countr_zero(bits)];
        if (write.variable == other.variable) {
          races.try_emplace(write.variable, write.node, other.node);
        }
      }
    }
  }
  return races;
}

}  // namespace

void FindUninitializedVariables(const Outline& outline, Findings& findings) {
  if (outline.listing) return;
  std::vector<bool> is_set(outline.values.size());
  for (const Outline::Node& node : outline.nodes) {
    // An op that Sluice does not know may well set a variable.
    for (const int variable : node.def == nullptr ? node.reads : Ids()) is_set[variable] = true;
    if (!IsAssignment(node) || is_set[node.writes[0]] || node.inputs.size() != 2) continue;
    const int variable = node.writes[0];
    const auto needs_elements = [&](int value) {
      const Ids& producers = outline.values[value].producers;
      return producers.empty() || !outline.nodes[producers[0]].is_shape_only();
    };
    is_set[variable] = !Upstream(outline, {node.inputs[1]}, needs_elements).values[variable];
  }
  // TensorFlow 2 leaves variables in its graphs that no signature uses and nothing restores.
  const Reach needed = Needed(outline, outline.outputs);
  const Ids unset = ValuesWhere(outline, [&](int id) {
    const Outline::Value& value = outline.values[id];
    return value.kind == TensorKind::kVariable && !is_set[id] &&
           (outline.outputs.empty() || needed.values[id]);
  });
  if (unset.empty()) return;
  findings.push_back({
      .is_error = true,
      .rule = "no-initializer",
      .title = Counted(unset.size(), "variable", "has", "have") + " no initialiser",
      .nodes = ValueNames(outline, unset),
      .remedy = "Assign each a first value. Without that, only --restore can give it one.",
  });
}

void FindUnorderedAccesses(const Outline& outline, Findings& findings) {
  const auto races = FindRaces(outline);
  if (races.empty()) return;
  const auto& [variable, nodes] = *races.begin();
  Finding finding = {
      .rule = "unordered-access",
      .title = Counted(races.size(), "variable", "is", "are") + " used and written in no set order",
      .detail = absl::StrFormat("%s writes %s, and %s may use it before or after.",
                                Brief(outline.nodes[nodes.first].name),
                                Brief(outline.values[variable].name),
                                Brief(outline.nodes[nodes.second].name)),
      .remedy = "Make one wait for the other, with a control input.",
  };
  for (const auto& [id, pair] : races) {
    finding.nodes.insert(
        finding.nodes.end(),
        {outline.values[id].name, outline.nodes[pair.first].name, outline.nodes[pair.second].name});
  }
  findings.push_back(std::move(finding));
}

}  // namespace sluice::internal
