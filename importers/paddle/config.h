// PaddlePaddle v1's ModelConfig files. docs/formats.md says what graph they become.
#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/graph.h"

namespace sluice::proto::paddle {
class ModelConfig;
}  // namespace sluice::proto::paddle

namespace sluice::internal::paddle {

using Config = std::shared_ptr<const proto::paddle::ModelConfig>;

bool IsConfigField(const std::string& name);
absl::StatusOr<Config> ParseTextConfig(const std::string& text);

bool StartsAsBinaryConfig(absl::string_view content);
absl::StatusOr<Config> ParseBinaryConfig(absl::string_view content);

// What is at fault is noted in the graph: see importers/import_faults.h.
absl::StatusOr<Graph> Import(const Config& config);

}  // namespace sluice::internal::paddle
