#include "sluice/graph_io.h"

#include <utility>

#include <absl/strings/ascii.h>

#include "core/graph/graph_def.h"
#include "core/guard.h"
#include "importers/proto_format.h"
#include "sluice/file.h"
#include "sluice/status.h"

namespace sluice {

absl::StatusOr<Graph> ParseGraph(absl::string_view content) {
  return internal::CatchExceptions([&]() -> absl::StatusOr<Graph> {
    proto::GraphDef def;
    SLUICE_RETURN_IF_ERROR(internal::ParseMessage(content, def));
    // Almost any bytes can pass for a message with none of the known fields.
    if (def.node().empty()) return InvalidArgument("it is not a GraphDef, or has no nodes");
    return internal::DecodeGraph(std::move(def));
  });
}

absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string content, ReadFile(path));
  SLUICE_ASSIGN_OR_RETURN(Graph graph, WithContext(path.string(), ParseGraph(content)));
  graph.set_source(path.string());
  return graph;
}

absl::StatusOr<std::string> SerializeGraph(const Graph& graph, GraphFormat format) {
  return internal::CatchExceptions(
      [&] { return internal::SerializeMessage(internal::EncodeGraph(graph), format); });
}

absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  const bool is_text = extension == ".pbtxt" || extension == ".txtpb" || extension == ".txt";
  SLUICE_ASSIGN_OR_RETURN(
      const std::string content,
      WithContext(path.string(),
                  SerializeGraph(graph, is_text ? GraphFormat::kText : GraphFormat::kBinary)));
  return WriteFile(path, content);
}

}  // namespace sluice
