// Cutting a placed graph at the edges between devices.
#pragma once

#include <memory>
#include <vector>

#include "core/typed/transfers.h"
#include "core/typed/typed_graph.h"
#include "placer/simple_placer.h"
#include "sluice/kernel.h"

namespace sluice::internal {

using Kernels = std::vector<std::shared_ptr<const Kernel>>;

// Each input is in the memory that its node wants it in.
struct PartitionedGraph {
  TypedGraph graph;
  // For each node. A kernel is null until it is made.
  std::vector<int> device_of;
  Kernels kernels;
};

// Adds one _Send and one _Recv for each tensor and each other device that uses it, and likewise for
// each node and each other device that waits for it. What an accelerator's node keeps on the host
// counts as being on its task's first CPU.
PartitionedGraph Partition(TypedGraph graph, std::vector<int> device_of,
                           absl::Span<const PlacerDevice> devices);

std::vector<int> DevicesOf(const Placement& placement);

}  // namespace sluice::internal
