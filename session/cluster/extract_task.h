// Cutting out of a placed graph what one task of a cluster runs.
#pragma once

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "placer/devices/device.h"
#include "session/cluster/task_graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// Puts a _Send and a _Recv in the place of each edge between tasks. Every task has all
// feeds and all fetches, and its own copy of each constant that it uses.
absl::StatusOr<TaskGraph> ExtractTask(const TaskGraph& whole,
                                      absl::Span<const PlacerDevice> devices, int rank,
                                      const OpRegistry& ops);

}  // namespace sluice::internal
