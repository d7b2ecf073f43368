// Working out why a log shows each node where it does.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "core/typed/typed_graph.h"
#include "placer/logs/log_reader.h"

namespace sluice::internal {

// Places `graph` again on the log's devices, and takes an accelerator to have just those kernels
// that the log shows on one of its type. Returns a reason for each node that is in both. Where the
// rules give another device than the log, the reason says so.
std::vector<std::pair<std::string, std::string>> InferReasons(const PlacementLog& log,
                                                              const TypedGraph& graph,
                                                              const Graph& source);

}  // namespace sluice::internal
