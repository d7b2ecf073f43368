#include "core/typed/prune.h"

#include <algorithm>
#include <string>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/strip.h>

#include "core/typed/node_numbers.h"
#include "core/words.h"

namespace sluice::internal {
namespace {

// Pruning needs no registry, so it knows the two ends of a back edge by name.
bool IsFormOf(absl::string_view op, const Node& node) {
  return absl::StripPrefix(node.op, "Ref") == op;
}

class Pruner {
 public:
  Pruner(const Graph& graph, absl::Span<const Endpoint> fed)
      : graph_(graph), fed_(fed.begin(), fed.end()), position_(graph.nodes().size()) {}

  // Leaves the needed nodes in file order.
  absl::Status Collect(absl::Span<const int> roots) {
    std::vector<int> stack(roots.begin(), roots.end());
    std::erase_if(stack, [&](int root) { return IsReplacedByFeed(root); });
    while (!stack.empty()) {
      const int index = stack.back();
      stack.pop_back();
      if (position_[index] != NodeNumbers::kNone) continue;
      position_.Set(index, 0);
      SLUICE_ASSIGN_OR_RETURN(needed_.emplace_back(), Link(index));
      ForEachDependency(needed_.back(), [&](int producer) { stack.push_back(producer); });
      for (const BackEdge& edge : needed_.back().back_edges) {
        stack.push_back(*graph_.IndexOf(edge.next_iteration));
      }
    }
    std::ranges::sort(needed_, {}, &LinkedNode::index);
    for (int i = 0; i < std::ssize(needed_); ++i) position_.Set(needed_[i].index, i);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<LinkedNode>> Sort() && {
    std::vector<int> waiting_for(needed_.size());
    std::vector<absl::InlinedVector<int, 2>> consumers(needed_.size());
    std::vector<int> ready;
    for (int i = 0; i < std::ssize(needed_); ++i) {
      ForEachDependency(needed_[i], [&](int producer) {
        consumers[position_[producer]].push_back(i);
        ++waiting_for[i];
      });
      if (waiting_for[i] == 0) ready.push_back(i);
    }
    std::vector<LinkedNode> sorted;
    sorted.reserve(needed_.size());
    while (!ready.empty()) {
      const int next = ready.back();
      ready.pop_back();
      sorted.push_back(std::move(needed_[next]));
      for (const int consumer : consumers[next]) {
        if (--waiting_for[consumer] == 0) ready.push_back(consumer);
      }
    }
    if (sorted.size() < needed_.size()) return DescribeCycle(waiting_for);
    return sorted;
  }

 private:
  // A fed placeholder has nothing left to do, even as a target or a control input.
  bool IsReplacedByFeed(int index) const {
    const Node& node = graph_.nodes()[index];
    return node.op == "Placeholder" && fed_.contains({index, 0});
  }

  bool IsBackEdge(Endpoint source, const Node& consumer) const {
    return IsFormOf("Merge", consumer) && source.index == 0 &&
           IsFormOf("NextIteration", graph_.nodes()[source.node]) && !fed_.contains(source);
  }

  absl::StatusOr<LinkedNode> Link(int index) const {
    const Node& node = graph_.nodes()[index];
    const auto find = [&](const std::string& name) -> absl::StatusOr<int> {
      if (const std::optional<int> found = graph_.IndexOf(name)) return *found;
      return NotFound("%s: its input %s is not in the graph", DescribeNode(node.name, node.op),
                      Quoted(name));
    };
    LinkedNode linked = {.index = index, .inputs = {}, .control_inputs = {}, .back_edges = {}};
    for (const TensorName& input : node.inputs) {
      SLUICE_ASSIGN_OR_RETURN(const int producer, find(input.node));
      if (IsBackEdge({producer, input.index}, node)) {
        linked.back_edges.push_back({static_cast<int>(&input - node.inputs.data()), input.node});
      } else {
        linked.inputs.push_back({producer, input.index});
      }
    }
    for (const std::string& input : node.control_inputs) {
      SLUICE_ASSIGN_OR_RETURN(const int producer, find(input));
      if (!IsReplacedByFeed(producer)) linked.control_inputs.push_back(producer);
    }
    return linked;
  }

  template <typename Visit>
  void ForEachDependency(const LinkedNode& node, const Visit& visit) const {
    for (const Endpoint input : node.inputs) {
      if (!fed_.contains(input)) visit(input.node);
    }
    for (const int input : node.control_inputs) visit(input);
  }

  // Each node that still waits has an input that does too, so following those leads into a cycle.
  absl::Status DescribeCycle(const std::vector<int>& waiting_for) const {
    const auto waits = [](int count) { return count > 0; };
    int current = static_cast<int>(std::ranges::find_if(waiting_for, waits) - waiting_for.begin());
    std::vector<int> path;
    for (std::vector<bool> on_path(needed_.size()); !on_path[current];) {
      on_path[current] = true;
      path.push_back(current);
      ForEachDependency(needed_[path.back()], [&](int producer) {
        if (waits(waiting_for[position_[producer]])) current = position_[producer];
      });
    }
    std::vector<std::string> others;
    for (; path.back() != current; path.pop_back()) {
      others.push_back(Quoted(graph_.nodes()[needed_[path.back()].index].name));
    }
    const Node& node = graph_.nodes()[needed_[current].index];
    return InvalidArgument("%s: it is in a cycle: its output comes back to it%s%s",
                           DescribeNode(node.name, node.op), others.empty() ? "" : " through ",
                           ListOf(others));
  }

  const Graph& graph_;
  const absl::flat_hash_set<Endpoint> fed_;
  std::vector<LinkedNode> needed_;
  NodeNumbers position_;  // In needed_.
};

}  // namespace

absl::StatusOr<std::vector<LinkedNode>> Prune(const Graph& graph, absl::Span<const int> roots,
                                              absl::Span<const Endpoint> fed) {
  Pruner pruner(graph, fed);
  SLUICE_RETURN_IF_ERROR(pruner.Collect(roots));
  return std::move(pruner).Sort();
}

absl::StatusOr<int> FindNode(const Graph& graph, absl::string_view name,
                             absl::string_view purpose) {
  if (const std::optional<int> index = graph.IndexOf(name)) return *index;
  for (const auto& [key, signature] : graph.signatures()) {
    if (!signature.inputs.contains(std::string(name)) &&
        !signature.outputs.contains(std::string(name)))
      continue;
    return NotFound(
        "the graph has no node %s to %s. It is a key of the signature %s, so name that.",
        Quoted(name), purpose, Quoted(key));
  }
  return NotFound("the graph has no node %s to %s", Quoted(name), purpose);
}

}  // namespace sluice::internal
