// The model behind an Inspection.
#pragma once

#include <string>
#include <vector>

#include "inspect/outline/outline.h"
#include "sluice/inspect.h"

namespace sluice::internal {

struct Inspected {
  std::string source;
  Graph graph;  // Empty for a listing.
  InspectOptions options;
  Outline outline;
};

// The layouts are a promise: see docs/inspecting.md.
std::string SummaryToJson(const Inspected& model, const Summary& summary, bool with_tables);
std::string LintToJson(const Outline& outline, const std::vector<Finding>& findings);

}  // namespace sluice::internal
