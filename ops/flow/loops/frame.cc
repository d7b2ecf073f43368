#include "ops/flow/loops/frame.h"

#include "core/typed/prune.h"
#include "ops/op_kit.h"

namespace sluice::internal {

int LooseFrame::DepthOf(const Graph& graph, const std::string& node) const {
  const auto found = depths.find(graph.IndexOf(node).value_or(-1));
  return found != depths.end() ? found->second : 0;
}

absl::StatusOr<std::vector<int>> LooseFrame::NeededBy(const Graph& graph,
                                                      const std::vector<int>& roots) const {
  // The search stops where the frame starts.
  std::vector<Endpoint> outside;
  for (const auto& [id, depth] : depths) {
    for (const TensorName& input : graph.nodes()[id].inputs) {
      const std::optional<int> producer = graph.IndexOf(input.node);
      if (producer && !depths.contains(*producer)) outside.push_back({*producer, input.index});
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const NeededNodes needed, NeededNodes::Find(graph, roots, outside));
  std::vector<int> own;
  std::ranges::copy_if(needed.in_order(), std::back_inserter(own),
                       [&](int id) { return depths.contains(id); });
  return own;
}

FrameFlood::FrameFlood(const Graph& graph, const OpRegistry& ops)
    : graph_(graph), ops_(ops), producers_(graph.nodes().size()), consumers_(producers_.size()) {
  for (int id = 0; id < std::ssize(producers_); ++id) {
    const auto link = [&](const std::string& name) {
      if (const std::optional<int> producer = graph.IndexOf(name)) {
        producers_[id].push_back(*producer);
        consumers_[*producer].push_back(id);
      }
    };
    for (const TensorName& input : graph.nodes()[id].inputs) link(input.node);
    std::ranges::for_each(graph.nodes()[id].control_inputs, link);
  }
}

int FrameFlood::StepOf(int node) const {
  const FlowRole role = TraitsOf(ops_, graph_.nodes()[node].op).flow;
  return (role == FlowRole::kEnter ? 1 : 0) - (role == FlowRole::kExit ? 1 : 0);
}

// It follows each edge that lies inside the loop, in both directions.
absl::StatusOr<LooseFrame> FrameFlood::FrameOf(int exit) const {
  LooseFrame frame;
  for (std::vector<std::pair<int, int>> pending = {{exit, 0}}; !pending.empty();) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    const auto [known, is_new] = frame.depths.try_emplace(id, depth);
    if (known->second != depth) {
      const Node& node = graph_.nodes()[id];
      return InvalidArgument("%s is both inside a loop and outside",
                             DescribeNode(node.name, node.op));
    }
    if (!is_new) continue;
    if (const int runs_at = depth - StepOf(id); runs_at > 0) {
      for (const int producer : producers_[id]) pending.emplace_back(producer, runs_at);
    }
    if (depth == 0) {
      frame.exits.push_back(id);
      continue;
    }
    for (const int consumer : consumers_[id])
      pending.emplace_back(consumer, depth + StepOf(consumer));
  }
  std::ranges::sort(frame.exits);
  return frame;
}

}  // namespace sluice::internal
