// Joining the copies of a graph that the tasks of a cluster run side by side.
#pragma once

#include <absl/status/statusor.h>

#include "session/cluster/task_graph.h"

namespace sluice::internal {

// For a graph that each of `size` tasks runs whole: makes its Exchange nodes send and receive.
absl::StatusOr<TaskGraph> ConnectReplicas(TaskGraph graph, int rank, int size);

}  // namespace sluice::internal
