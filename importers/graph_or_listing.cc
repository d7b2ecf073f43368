#include "importers/graph_or_listing.h"

#include "importers/import_faults.h"
#include "sluice/file.h"
#include "sluice/status.h"

namespace sluice::internal {

absl::StatusOr<GraphOrListing> LoadGraphOrListing(const std::filesystem::path& path,
                                                  const LoadOptions& options) {
  std::error_code absent;
  const bool is_pipe = std::filesystem::is_other(path, absent);  // It can be read only once.
  absl::StatusOr<Graph> graph;
  if (!is_pipe) {
    graph = LoadGraphWithFaults(path, options);
    if (graph.ok() || !std::filesystem::is_regular_file(path, absent)) return graph;
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(path));
  if (const absl::StatusOr<std::string> text = DecodeText(content);
      text.ok() && HoldsListing(*text)) {
    return WithContext(path.string(), ParseListing(*text));
  }
  return is_pipe ? WithContext(path.string(), ParseGraph(content, options)) : graph;
}

}  // namespace sluice::internal
