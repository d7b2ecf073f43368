// The kernels of _Send and _Recv, which depend on what lies between the two ends.
#pragma once

#include <memory>

#include "core/typed/typed_graph.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// `source` is the device of the node's input, if it has one, and `own` is that of the node.
std::shared_ptr<const Kernel> MakeTransferKernel(const TypedNode& node, Device& source,
                                                 Device& own);

}  // namespace sluice::internal
