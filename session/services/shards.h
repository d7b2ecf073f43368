// Whether the data of a run can be divided among replicas.
#pragma once

#include <absl/status/status.h>

#include "core/typed/typed_graph.h"
#include "sluice/graph.h"
#include "sluice/op.h"

namespace sluice::internal {

// The error names a node that would give all replicas the same data, or parts that overlap.
// `whole` is the graph of which `run` is a part.
absl::Status CheckDataCanBeSharded(const TypedGraph& run, const Graph& whole,
                                   const OpRegistry& ops);

}  // namespace sluice::internal
