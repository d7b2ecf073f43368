#include "core/typed/prune.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <string>

#include <absl/strings/strip.h>

#include "core/words.h"

namespace sluice::internal {
namespace {

// Pruning needs no registry, so it knows the two ends of a back edge by name.
bool IsFormOf(absl::string_view op, const Node& node) {
  return absl::StripPrefix(node.op, "Ref") == op;
}

}  // namespace

absl::StatusOr<NeededNodes> NeededNodes::Find(const Graph& graph, absl::Span<const int> roots,
                                              absl::Span<const Endpoint> fed) {
  NeededNodes needed(graph, fed);
  SLUICE_RETURN_IF_ERROR(needed.Collect(roots));
  SLUICE_RETURN_IF_ERROR(needed.Sort());
  return needed;
}

NeededNodes::NeededNodes(const Graph& graph, absl::Span<const Endpoint> fed)
    : graph_(&graph), fed_(fed.begin(), fed.end()), first_producer_(graph.nodes().size()) {}

LinkedNode NeededNodes::Link(int index) const {
  const Node& node = graph_->nodes()[index];
  LinkedNode linked = {.index = index, .inputs = {}, .control_inputs = {}, .back_edges = {}};
  auto producer = producers_.begin() + first_producer_[index];
  for (int position = 0; position < std::ssize(node.inputs); ++position) {
    const Endpoint source = {*producer++, node.inputs[position].index};
    if (IsBackEdge(source, node)) {
      linked.back_edges.push_back({position, node.inputs[position].node});
    } else {
      linked.inputs.push_back(source);
    }
  }
  std::copy_if(producer, producer + std::ssize(node.control_inputs),
               std::back_inserter(linked.control_inputs),
               [&](int input) { return !IsReplacedByFeed(input); });
  return linked;
}

// A fed placeholder has nothing left to do, even as a target or a control input.
bool NeededNodes::IsReplacedByFeed(int index) const {
  return fed_.contains({index, 0}) && graph_->nodes()[index].op == "Placeholder";
}

bool NeededNodes::IsBackEdge(Endpoint source, const Node& consumer) const {
  return IsFormOf("Merge", consumer) && source.index == 0 &&
         IsFormOf("NextIteration", graph_->nodes()[source.node]) && !fed_.contains(source);
}

template <typename Visit>
void NeededNodes::ForEachDependency(const LinkedNode& node, const Visit& visit) const {
  for (const Endpoint input : node.inputs) {
    if (!fed_.contains(input)) visit(input.node);
  }
  for (const int input : node.control_inputs) visit(input);
}

// Leaves the nodes in file order.
absl::Status NeededNodes::Collect(absl::Span<const int> roots) {
  std::vector<int> stack(roots.begin(), roots.end());
  std::erase_if(stack, [&](int root) { return IsReplacedByFeed(root); });
  while (!stack.empty()) {
    const int index = stack.back();
    stack.pop_back();
    if (first_producer_[index] != NodeNumbers::kNone) continue;
    nodes_.push_back(index);
    first_producer_.Set(index, static_cast<int>(producers_.size()));
    SLUICE_RETURN_IF_ERROR(LookUpInputs(graph_->nodes()[index]));
    const LinkedNode linked = Link(index);
    ForEachDependency(linked, [&](int producer) { stack.push_back(producer); });
    for (const BackEdge& edge : linked.back_edges) {
      stack.push_back(producers_[first_producer_[index] + edge.position]);
    }
  }
  std::ranges::sort(nodes_);
  return absl::OkStatus();
}

absl::Status NeededNodes::LookUpInputs(const Node& node) {
  const auto look_up = [&](const std::string& name) {
    const std::optional<int> producer = graph_->IndexOf(name);
    if (!producer) {
      return NotFound("%s: its input %s is not in the graph", DescribeNode(node.name, node.op),
                      Quoted(name));
    }
    producers_.push_back(*producer);
    return absl::OkStatus();
  };
  for (const TensorName& input : node.inputs) SLUICE_RETURN_IF_ERROR(look_up(input.node));
  for (const std::string& input : node.control_inputs) SLUICE_RETURN_IF_ERROR(look_up(input));
  return absl::OkStatus();
}

absl::Status NeededNodes::Sort() {
  // The uses of each node are a list within one array. They go in backwards, to be in file order.
  struct Use {
    int consumer;
    int next;
  };
  std::vector<Use> uses;
  uses.reserve(producers_.size());
  NodeNumbers first_use(graph_->nodes().size());
  NodeNumbers waiting_for(graph_->nodes().size());
  for (const int index : std::views::reverse(nodes_)) {
    int count = 0;
    ForEachDependency(Link(index), [&](int producer) {
      uses.push_back({index, first_use[producer]});
      first_use.Set(producer, static_cast<int>(uses.size()) - 1);
      ++count;
    });
    waiting_for.Set(index, count);
  }

  std::vector<int> ready;
  std::ranges::copy_if(nodes_, std::back_inserter(ready),
                       [&](int index) { return waiting_for[index] == 0; });
  std::vector<int> sorted;
  sorted.reserve(nodes_.size());
  while (!ready.empty()) {
    sorted.push_back(ready.back());
    ready.pop_back();
    for (int use = first_use[sorted.back()]; use != NodeNumbers::kNone; use = uses[use].next) {
      const int consumer = uses[use].consumer;
      waiting_for.Set(consumer, waiting_for[consumer] - 1);
      if (waiting_for[consumer] == 0) ready.push_back(consumer);
    }
  }
  if (sorted.size() < nodes_.size()) return DescribeCycle(waiting_for);
  nodes_ = std::move(sorted);
  return absl::OkStatus();
}

// Each node that still waits has an input that does too, so following those leads into a cycle.
absl::Status NeededNodes::DescribeCycle(const NodeNumbers& waiting_for) const {
  const auto waits = [&](int index) { return waiting_for[index] > 0; };
  int current = *std::ranges::find_if(nodes_, waits);
  std::vector<int> path;
  for (absl::flat_hash_set<int> on_path; on_path.insert(current).second;) {
    path.push_back(current);
    ForEachDependency(Link(current), [&](int producer) {
      if (waits(producer)) current = producer;
    });
  }
  std::vector<std::string> others;
  for (; path.back() != current; path.pop_back()) {
    others.push_back(Quoted(graph_->nodes()[path.back()].name));
  }
  const Node& node = graph_->nodes()[current];
  return InvalidArgument("%s: it is in a cycle: its output comes back to it%s%s",
                         DescribeNode(node.name, node.op), others.empty() ? "" : " through ",
                         ListOf(others));
}

absl::StatusOr<std::vector<LinkedNode>> Prune(const Graph& graph, absl::Span<const int> roots,
                                              absl::Span<const Endpoint> fed) {
  SLUICE_ASSIGN_OR_RETURN(const NeededNodes needed, NeededNodes::Find(graph, roots, fed));
  std::vector<LinkedNode> linked;
  linked.reserve(needed.in_order().size());
  for (const int index : needed.in_order()) linked.push_back(needed.Link(index));
  return linked;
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
