// Cutting out of a placed graph what one task of a cluster runs.
#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/graph/typed_graph.h"
#include "placer/devices/device.h"
#include "sluice/op.h"

namespace sluice::internal {

struct TaskGraph {
  TypedGraph graph;
  std::vector<int> device_of;  // For each node.
  std::string traffic = {};    // Equal on tasks whose graphs fit together.
};

// Puts a _RemoteSend and a _RemoteRecv in the place of each edge between tasks. Every task has all
// feeds and all fetches, and its own copy of each constant that it uses.
absl::StatusOr<TaskGraph> ExtractTask(const TaskGraph& whole, absl::Span<const Device> devices,
                                      int rank, const OpRegistry& ops);

// For a graph that each of `size` tasks runs whole: makes its Exchange nodes send and receive.
absl::StatusOr<TaskGraph> ConnectReplicas(TaskGraph graph, int rank, int size);

}  // namespace sluice::internal
