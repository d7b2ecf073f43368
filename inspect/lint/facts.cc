#include "inspect/lint/facts.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "inspect/outline/roles.h"

namespace sluice::internal {
namespace {

// Each tensor gets a number when it is first met, so equal wiring gives equal lists.
Ids WiringOf(const Outline& outline, absl::Span<const int> run) {
  absl::flat_hash_map<int, int> numbers;
  Ids wiring;
  for (const int id : run) {
    for (const Ids* side : {&outline.nodes[id].inputs, &outline.nodes[id].outputs}) {
      for (const int value : *side) {
        wiring.push_back(numbers.try_emplace(value, numbers.size()).first->second);
      }
      wiring.push_back(-1);
    }
  }
  return wiring;
}

bool RepeatsEvery(const Outline& outline, absl::Span<const int> functions, size_t length) {
  std::vector<std::optional<size_t>> run_of(outline.nodes.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    if (outline.nodes[functions[i]].op != outline.nodes[functions[i % length]].op) return false;
    run_of[functions[i]] = i / length;
  }
  for (const int id : functions) {
    const auto is_in_other_run = [&](int other) {
      return run_of[other] && run_of[other] != run_of[id];
    };
    for (const int input : outline.nodes[id].inputs) {
      if (std::ranges::any_of(outline.values[input].producers, is_in_other_run)) return false;
    }
  }
  const Ids first = WiringOf(outline, functions.first(length));
  for (size_t start = length; start < functions.size(); start += length) {
    if (WiringOf(outline, functions.subspan(start, length)) != first) return false;
  }
  return true;
}

// Paddle's `expand` needs no more of a data layer than where its sequences start.
bool IsReadForItsStarts(const Outline& outline, const std::string& name) {
  return std::ranges::any_of(std::array{"/starts", "/sub_starts"}, [&](const char* part) {
    const std::optional<int> starts = outline.Find(name + part);
    return starts && !outline.values[*starts].readers.empty();
  });
}

void SortEdges(const Outline& outline, std::vector<Edge>& edges) {
  std::ranges::sort(edges, {}, [&](const Edge& edge) {
    return std::tie(edge.node, outline.values[edge.value].name);
  });
}

}  // namespace

std::vector<Ids> EqualRuns(const Outline& outline) {
  const Reach proper = Upstream(outline, EndsOf(outline));
  const Ids functions = NodesWhere(outline, [&](int id) {
    return outline.listing || (outline.nodes[id].is_function && proper.nodes[id]);
  });
  for (size_t length = 1; 2 * length <= functions.size(); ++length) {
    if (functions.size() % length != 0 || !RepeatsEvery(outline, functions, length)) continue;
    std::vector<Ids> runs;
    for (auto at = functions.begin(); at != functions.end(); at += length) {
      runs.emplace_back(at, at + length);
    }
    return runs;
  }
  return {functions};
}

std::vector<Ids> RepeatedFunctions(const Outline& outline) {
  std::map<std::pair<std::string, Ids>, size_t> group_of;
  std::vector<Ids> groups;
  for (int id = 0; id < std::ssize(outline.nodes); ++id) {
    const Outline::Node& node = outline.nodes[id];
    if (!node.is_function || !node.after.empty()) continue;
    const auto [group, is_new] = group_of.try_emplace({node.op, node.inputs}, groups.size());
    (is_new ? groups.emplace_back() : groups[group->second]).push_back(id);
  }
  std::erase_if(groups, [](const Ids& group) { return group.size() == 1; });
  return groups;
}

std::vector<Edge> UnlistedEdges(const Outline& outline) {
  std::vector<Edge> edges;
  for (int id = 0; outline.listing && id < std::ssize(outline.listing->variables); ++id) {
    const std::vector<std::string>& names = outline.listing->variables[id].input_to;
    const std::set<absl::string_view> listed(names.begin(), names.end());
    for (const int reader : outline.values[id].readers) {
      if (!listed.contains(outline.nodes[reader].name)) edges.push_back({id, reader});
    }
  }
  SortEdges(outline, edges);
  return edges;
}

std::vector<Edge> MixedDTypeEdges(const Outline& outline) {
  std::vector<Edge> edges;
  for (const Outline::Fault& fault : outline.faults) {
    if (fault.kind == Outline::Fault::kDType) edges.push_back({fault.input, fault.node});
  }
  SortEdges(outline, edges);
  return edges;
}

Ids UndefinedValues(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) { return !outline.values[id].is_defined; });
}

Ids UnusedPlaceholders(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) {
    const Outline::Value& value = outline.values[id];
    if (value.kind != TensorKind::kPlaceholder || !value.readers.empty()) return false;
    // TensorFlow adds "unused_control_flow_input" when it freezes a loop.
    return outline.listing || (!outline.nodes[value.producers[0]].is_upkeep &&
                               !value.name.starts_with("unused_control_flow_input") &&
                               !IsReadForItsStarts(outline, value.name) &&
                               std::ranges::count(outline.outputs, id) == 0);
  });
}

Ids Trainables(const Outline& outline) {
  return ValuesWhere(outline, [&](int id) { return outline.values[id].is_trainable; });
}

Ids UnusedTrainables(const Outline& outline) {
  std::vector<bool> is_read(outline.values.size());
  for (const Outline::Node& node : outline.nodes) {
    for (const int variable : node.reads) is_read[variable] = is_read[variable] || !node.is_upkeep;
  }
  return ValuesWhere(outline,
                     [&](int id) { return outline.values[id].is_trainable && !is_read[id]; });
}

}  // namespace sluice::internal
