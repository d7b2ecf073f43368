// Pictures of a placement. Names stay text in both, whatever they hold.
#pragma once

#include <string>

#include "inspect/placement/placement_report.h"

namespace sluice::internal {

// A page that draws the graph, and needs no other file. Its sources are in page/.
std::string PlacementToHtml(const PlacementReport& report);

// For Graphviz. If it may fold, a large graph gets one box for each outermost scope on each device.
std::string PlacementToDot(const PlacementReport& report, bool may_fold = false);

}  // namespace sluice::internal
