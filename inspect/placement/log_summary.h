// What a placement log holds beside its nodes, and how two logs differ.
#pragma once

#include <string>

#include "placer/logs/log_reader.h"

namespace sluice::internal {

// Tables of the runs, the nodes that moved between them, the eager ops, the nodes that got no
// device, and the loss lines.
std::string SummarizeEvents(const PlacementLog& log, size_t most_rows);

// A row for each node.
std::string ListNodes(const PlacementLog& log);

// The nodes and the eager ops that moved in any run, and those that only one log has.
std::string CompareLogs(const PlacementLog& first, const PlacementLog& second, size_t most_rows);

// The layout is a promise: see docs/cli.md.
std::string LogToJson(const PlacementLog& log);

}  // namespace sluice::internal
