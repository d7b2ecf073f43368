// Finding model files, and telling their kinds apart.
#pragma once

#include <filesystem>
#include <variant>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "core/wire/split_graph.h"
#include "importers/paddle/config.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

using ModelMessage =
    std::variant<proto::GraphDef, proto::MetaGraphDef, proto::SavedModel, paddle::Config>;

// For a caller who wants a Graph, a binary GraphDef need never be a whole message.
using ParsedModel = std::variant<ModelMessage, SplitGraph>;

absl::StatusOr<ParsedModel> ParseModel(absl::string_view content);
absl::StatusOr<ParsedModel> ParseModelFile(const std::filesystem::path& file);
absl::StatusOr<ModelMessage> LoadModelMessage(const std::filesystem::path& file);

// `path` itself, or the model file of a folder or of a checkpoint's prefix.
absl::StatusOr<std::filesystem::path> FindModelFile(const std::filesystem::path& path);

}  // namespace sluice::internal
