// The programs that kernels run: the functions of datasets, and the runners of queues.
#pragma once

#include <memory>

#include "core/state/kernel_services.h"
#include "core/typed/typed_graph.h"

namespace sluice::internal {

class Runtime;

// All of `graph` runs on the CPU with the number `device`, whatever its nodes ask for. The result
// fails once `background` has ended, since a fetched dataset can outlive its session.
absl::StatusOr<CallablePtr> MakeSubprogram(Runtime& runtime, TypedGraph graph, int device,
                                           std::shared_ptr<const Background> background);

}  // namespace sluice::internal
