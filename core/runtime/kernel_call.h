// What stands behind a KernelContext.
#pragma once

#include <absl/types/span.h>

#include "core/graph/typed_graph.h"
#include "core/runtime/checked_shapes.h"
#include "core/runtime/thread_pool.h"
#include "sluice/tensor.h"

namespace sluice::internal {

struct KernelCall {
  const TypedNode& node;
  absl::Span<Tensor> inputs;
  absl::Span<Tensor> outputs;
  const CheckedShapes& shapes;
  const ThreadPool& pool;
};

}  // namespace sluice::internal
