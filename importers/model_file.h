// Finding model files, and telling their kinds apart.
#pragma once

#include <filesystem>
#include <variant>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "importers/paddle/config.h"
#include "proto/sluice_model.pb.h"

namespace sluice::internal {

using ModelMessage =
    std::variant<proto::GraphDef, proto::MetaGraphDef, proto::SavedModel, paddle::Config>;

absl::StatusOr<ModelMessage> ParseModelMessage(absl::string_view content);
absl::StatusOr<ModelMessage> LoadModelMessage(const std::filesystem::path& file);

// `path` itself, or the model file of a folder or of a checkpoint's prefix.
absl::StatusOr<std::filesystem::path> FindModelFile(const std::filesystem::path& path);

}  // namespace sluice::internal
