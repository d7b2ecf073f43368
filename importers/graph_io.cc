#include "sluice/graph_io.h"

#include <utility>

#include <absl/strings/match.h>

#include "core/guard.h"
#include "core/wire/graph_def.h"
#include "importers/import_faults.h"
#include "importers/meta_graph.h"
#include "importers/proto_format.h"
#include "sluice/status.h"

namespace sluice {

using internal::CatchExceptions;

absl::StatusOr<Graph> ParseGraph(absl::string_view content, const LoadOptions& options) {
  return CatchExceptions([&]() -> absl::StatusOr<Graph> {
    SLUICE_ASSIGN_OR_RETURN(internal::ParsedModel model, internal::ParseModel(content));
    return internal::RefuseImportFaults(
        internal::DecodeModel(std::move(model), options, std::nullopt));
  });
}

absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path, const LoadOptions& options) {
  return internal::RefuseImportFaults(internal::LoadGraphWithFaults(path, options));
}

absl::StatusOr<Graph> internal::LoadGraphWithFaults(const std::filesystem::path& path,
                                                    const LoadOptions& options) {
  return CatchExceptions([&]() -> absl::StatusOr<Graph> {
    SLUICE_ASSIGN_OR_RETURN(const std::filesystem::path file, internal::FindModelFile(path));
    SLUICE_ASSIGN_OR_RETURN(internal::ParsedModel model, internal::ParseModelFile(file));
    SLUICE_ASSIGN_OR_RETURN(
        Graph graph,
        WithContext(path.string(), internal::DecodeModel(std::move(model), options, file)));
    graph.set_source(path.string());
    return graph;
  });
}

absl::StatusOr<std::string> SerializeGraph(const Graph& graph, GraphFormat format) {
  return CatchExceptions(
      [&] { return internal::SerializeMessage(internal::EncodeGraph(graph), format); });
}

absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path) {
  return CatchExceptions([&] {
    return absl::EqualsIgnoreCase(path.extension().string(), ".meta")
               ? internal::SaveMessage(internal::EncodeMetaGraph(graph), path)
               : internal::SaveMessage(internal::EncodeGraph(graph), path);
  });
}

}  // namespace sluice
