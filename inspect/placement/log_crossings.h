// The edges that cross devices in each of the runs of a placement log.
#pragma once

#include <string>

#include <absl/functional/function_ref.h>

#include "inspect/placement/placement_report.h"

namespace sluice::internal {

using NodeFilter = absl::FunctionRef<bool(const std::string& name, const DeviceName& device)>;

// `report` is that of `log`, with its edges. Runs that place the same nodes alike are shown once.
std::string SummarizeCrossingsByRun(const PlacementLog& log, const PlacementReport& report,
                                    NodeFilter selects, size_t most_rows);

}  // namespace sluice::internal
