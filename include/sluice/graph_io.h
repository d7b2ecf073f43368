// Graphs in TensorFlow's formats.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/graph.h"

namespace sluice {

struct LoadOptions {
  // Which of a SavedModel's graphs to take. With none, it is the only one, or that tagged "serve".
  std::vector<std::string> tags = {};
  // The most bytes that the constants may take. A run that needs one of the rest fails. One that
  // repeats a value is filled in by a session, and need only fit by itself. 0 is no limit.
  int64_t memory_limit = 0;
};

// Both take a GraphDef, a MetaGraphDef or a SavedModel, binary or text, and tell which by the
// content. Only LoadGraph, which takes a SavedModel's folder too, finds its variables and assets.
absl::StatusOr<Graph> LoadGraph(const std::filesystem::path& path, const LoadOptions& options = {});
absl::StatusOr<Graph> ParseGraph(absl::string_view content, const LoadOptions& options = {});

enum class GraphFormat : uint8_t { kBinary, kText };

// A GraphDef. Equal graphs give equal bytes. A graph that was loaded with fields that Sluice does
// not know can only be written as binary, here and below.
absl::StatusOr<std::string> SerializeGraph(const Graph& graph, GraphFormat format);
// Writes text if the name ends in .pbtxt, .txtpb or .txt, and binary otherwise. It is a GraphDef,
// but for .meta a MetaGraphDef, which keeps the signatures and the saver.
absl::Status SaveGraph(const Graph& graph, const std::filesystem::path& path);

}  // namespace sluice
