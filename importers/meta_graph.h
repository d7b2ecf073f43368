// Between graphs and TensorFlow's MetaGraphDef and SavedModel.
#pragma once

#include <filesystem>
#include <optional>

#include <absl/status/statusor.h>

#include "importers/model_file.h"
#include "sluice/graph_io.h"

namespace sluice::internal {

// A SavedModel's variables and assets are looked for beside `file`.
absl::StatusOr<Graph> DecodeModel(ParsedModel parsed, const LoadOptions& options,
                                  const std::optional<std::filesystem::path>& file);

proto::MetaGraphDef EncodeMetaGraph(const Graph& graph);

}  // namespace sluice::internal
