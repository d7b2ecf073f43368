// What one task of a cluster runs.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

struct TaskGraph {
  TypedGraph graph;
  std::vector<int> device_of;  // For each node.
  std::string traffic = {};    // Equal on tasks whose graphs fit together.
};

// Returns the new node's id.
inline int Append(TaskGraph& task, TypedNode node, int device) {
  task.graph.nodes.push_back(std::move(node));
  task.device_of.push_back(device);
  return static_cast<int>(task.device_of.size()) - 1;
}

}  // namespace sluice::internal
