// What one task of a cluster runs, and the nodes by which it reaches the others.
#pragma once

#include <string>
#include <vector>

#include "core/typed/typed_graph.h"

namespace sluice::internal {

struct TaskGraph {
  TypedGraph graph;
  std::vector<int> device_of;  // For each node.
  std::string traffic = {};    // Equal on tasks whose graphs fit together.
};

// Returns the new node's id.
int Append(TaskGraph& task, TypedNode node, int device);

// What one channel carries.
struct Cargo {
  std::string name;
  int64_t channel;
  DType dtype;  // Invalid on a control edge.
  TensorFacts facts;
  bool is_signal = false;  // Whether only a bool goes, to tell that the source is not dead.
};

TypedNode RemoteSend(const Cargo& cargo, Endpoint source, int receiver);
TypedNode RemoteRecv(const Cargo& cargo, int sender);

}  // namespace sluice::internal
