// A model of which a part could not be imported. A node stands for each such part, so that reports
// can show the rest; nothing else takes the graph.
#pragma once

#include <filesystem>

#include <absl/status/statusor.h>

#include "sluice/graph_io.h"

namespace sluice::internal {

// LoadGraph, but for the refusal.
absl::StatusOr<Graph> LoadGraphWithFaults(const std::filesystem::path& path,
                                          const LoadOptions& options);

// The error lists all faults, each with the layers that have it.
absl::StatusOr<Graph> RefuseImportFaults(absl::StatusOr<Graph> graph);

}  // namespace sluice::internal
