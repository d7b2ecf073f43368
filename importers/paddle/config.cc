#include "importers/paddle/config.h"

#include <algorithm>
#include <array>

#include <absl/strings/match.h>

#include "importers/proto_format.h"
#include "proto/sluice_paddle.pb.h"
#include "sluice/status.h"

namespace sluice::internal::paddle {
namespace {

using proto::paddle::ModelConfig;

absl::StatusOr<Config> UnlessEmpty(ModelConfig config) {
  if (config.layers().empty()) return InvalidArgument("it is a Paddle config with no layers");
  return std::make_shared<const ModelConfig>(std::move(config));
}

}  // namespace

bool IsConfigField(const std::string& name) {
  return ModelConfig::descriptor()->FindFieldByName(name) != nullptr;
}

absl::StatusOr<Config> ParseTextConfig(const std::string& text) {
  ModelConfig config;
  SLUICE_RETURN_IF_ERROR(ParseText(text, config));
  return UnlessEmpty(std::move(config));
}

// Paddle requires the field `type`, which is number 1 and so comes first.
bool StartsAsBinaryConfig(absl::string_view content) {
  static constexpr std::array kStarts = {"\n\2nn", "\n\10multi_nn", "\n\14recurrent_nn"};
  return std::ranges::any_of(kStarts,
                             [&](const char* start) { return absl::StartsWith(content, start); });
}

absl::StatusOr<Config> ParseBinaryConfig(absl::string_view content) {
  ModelConfig config;
  if (!ParseBinary(content, config)) {
    return InvalidArgument("it starts as a Paddle config, but is damaged or cut short");
  }
  if (HasUnknownFields(config)) {
    return InvalidArgument(
        "it is a Paddle config with a field that Sluice does not know, which may change what it "
        "computes. In the text form, the error would name the field.");
  }
  return UnlessEmpty(std::move(config));
}

}  // namespace sluice::internal::paddle
