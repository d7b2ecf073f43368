// Cutting a placed graph at the edges between devices.
#pragma once

#include <memory>
#include <vector>

#include "core/typed/typed_graph.h"
#include "placer/simple_placer.h"
#include "sluice/kernel.h"

namespace sluice::internal {

using Kernels = std::vector<std::shared_ptr<const Kernel>>;

// The only edges between devices are those from a _Send to its _Recv.
struct PartitionedGraph {
  TypedGraph graph;
  // For each node. A kernel is null until it is made.
  std::vector<int> device_of;
  Kernels kernels;
};

// Adds one _Send and one _Recv for each tensor and each other device that uses it, and likewise for
// each node and each other device that waits for it.
PartitionedGraph Partition(TypedGraph graph, absl::Span<const int> device_of,
                           absl::Span<const Device> devices);

std::vector<int> DevicesOf(const Placement& placement);

// Whether a node is a _Send or a _Recv, or one of those between tasks.
bool IsTransfer(const TypedNode& node);
// Their kernel. The devices of one process share memory, so a tensor crosses without a copy.
std::shared_ptr<const Kernel> MakeTransferKernel();

}  // namespace sluice::internal
