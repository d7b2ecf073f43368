// Pictures of a placement. Names stay text in both, whatever they hold.
#pragma once

#include <string>

#include "inspect/placement/placement_report.h"

namespace sluice::internal {

// One page of the selected nodes, which needs no other file.
std::string PlacementToHtml(const PlacementReport& report);

// For Graphviz.
std::string PlacementToDot(const PlacementReport& report);

}  // namespace sluice::internal
