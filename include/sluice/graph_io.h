// Graphs in TensorFlow's GraphDef format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/graph.h"

namespace sluice {

// Both tell binary from text by the content.
absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path);
absl::StatusOr<Graph> ParseGraph(absl::string_view content);

enum class GraphFormat : uint8_t { kBinary, kText };

// Equal graphs give equal bytes.
absl::StatusOr<std::string> SerializeGraph(const Graph& graph, GraphFormat format);
// Writes text if the name ends in .pbtxt, .txtpb or .txt, and binary otherwise.
absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path);

}  // namespace sluice
