// A TypedGraph flattened into the arrays that the executor walks.
#pragma once

#include <memory>
#include <vector>

#include <absl/types/span.h>

#include "core/graph/typed_graph.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// A run has one slot for each input of each step, and after those one for each fetch. Producers
// write into their consumers' slots, so a consumer that is the last to hold a tensor can reuse it.
struct ExecutionPlan {
  static constexpr int kNone = -1;

  struct Edge {
    int output;        // Of the producer; kNone on a control edge.
    int slot;          // kNone on a control edge.
    int consumer;      // kNone for a fetch.
    bool is_last_use;  // Of that output, which can then be moved.
  };

  struct Step {
    std::shared_ptr<const Kernel> kernel;  // Null for a feed.
    int first_slot = 0;
    int first_edge = 0;
    int num_edges = 0;
    int num_dependencies = 0;
    bool reads_variables = false;  // Whether any of its slots does.
  };

  // There is a kernel for each node, and a step is numbered as its node is.
  ExecutionPlan(TypedGraph typed_graph, std::vector<std::shared_ptr<const Kernel>> kernels);

  absl::Span<const Edge> edges_from(const Step& step) const {
    return absl::MakeConstSpan(edges).subspan(step.first_edge, step.num_edges);
  }

  TypedGraph graph;
  std::vector<Step> steps;
  std::vector<Edge> edges;  // Grouped by producer.
  std::vector<int> roots;   // The steps, other than feeds, that wait for nothing.
  // True for a slot that gets a reference, but whose consumer wants the variable's value. It is
  // read when the consumer starts, after its control inputs.
  std::vector<bool> slot_reads_variable;
  int first_fetch_slot = 0;
  int most_outputs = 1;
};

}  // namespace sluice::internal
