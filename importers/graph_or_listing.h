// Loading a model of any kind, to look at it.
#pragma once

#include <filesystem>
#include <variant>

#include <absl/status/statusor.h>

#include "importers/samediff/listing.h"
#include "sluice/graph_io.h"

namespace sluice::internal {

// For the commands that need only a model's structure. LoadGraph refuses a listing, and a graph
// with import faults.
using GraphOrListing = std::variant<Graph, Listing>;
absl::StatusOr<GraphOrListing> LoadGraphOrListing(const std::filesystem::path& path,
                                                  const LoadOptions& options);

}  // namespace sluice::internal
