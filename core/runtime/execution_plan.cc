#include "core/runtime/execution_plan.h"

#include <algorithm>
#include <utility>

namespace sluice::internal {

ExecutionPlan::ExecutionPlan(TypedGraph typed_graph,
                             std::vector<std::shared_ptr<const Kernel>> kernels)
    : graph(std::move(typed_graph)), steps(graph.nodes.size()) {
  std::vector<absl::InlinedVector<Edge, 2>> edges_by_producer(steps.size());
  const auto add_slot = [&](Endpoint source, int consumer, bool takes_reference) {
    edges_by_producer[source.node].push_back({.output = source.index,
                                              .slot = static_cast<int>(slot_reads_variable.size()),
                                              .consumer = consumer,
                                              .is_last_use = false});
    slot_reads_variable.push_back(graph.port(source).arg->is_reference && !takes_reference);
  };

  for (int id = 0; id < std::ssize(steps); ++id) {
    const TypedNode& node = graph.nodes[id];
    Step& step = steps[id];
    step.kernel = std::move(kernels[id]);
    step.first_slot = static_cast<int>(slot_reads_variable.size());
    step.num_dependencies = static_cast<int>(node.inputs.size() + node.control_inputs.size());
    for (int i = 0; i < node.num_inputs(); ++i) {
      add_slot(node.inputs[i], id, node.input_ports[i].arg->is_reference);
      step.reads_variables |= slot_reads_variable.back();
    }
    for (const int input : node.control_inputs) {
      edges_by_producer[input].push_back(
          {.output = kNone, .slot = kNone, .consumer = id, .is_last_use = false});
    }
    if (step.num_dependencies == 0 && id >= graph.num_feeds) roots.push_back(id);
    most_outputs = std::max(most_outputs, node.num_outputs());
  }
  first_fetch_slot = static_cast<int>(slot_reads_variable.size());
  for (const Endpoint fetch : graph.fetches) add_slot(fetch, kNone, /*takes_reference=*/false);

  for (int id = 0; id < std::ssize(steps); ++id) {
    auto& own = edges_by_producer[id];
    std::ranges::stable_sort(own, {}, &Edge::output);
    for (size_t i = 0; i < own.size(); ++i) {
      own[i].is_last_use = i + 1 == own.size() || own[i + 1].output != own[i].output;
    }
    steps[id].first_edge = static_cast<int>(edges.size());
    steps[id].num_edges = static_cast<int>(own.size());
    edges.insert(edges.end(), own.begin(), own.end());
  }
}

}  // namespace sluice::internal
