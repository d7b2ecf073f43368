// Protobuf messages in either of their forms, binary and text.
#pragma once

#include <filesystem>
#include <string>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <google/protobuf/message.h>

#include "sluice/graph_io.h"

namespace sluice::internal {

// Other than white space.
bool IsControl(char c);
bool LooksLikeText(absl::string_view content);

// A field that the schema lacks is an error in text. The binary form keeps it, without a name.
absl::Status ParseText(const std::string& text, google::protobuf::Message& message);
bool ParseBinary(absl::string_view content, google::protobuf::Message& message);
bool HasUnknownFields(const google::protobuf::Message& message);

// As text if the name ends in .pbtxt, .txtpb or .txt.
absl::Status SaveMessage(const google::protobuf::Message& message,
                         const std::filesystem::path& path);
// Text has no place for a field whose name is not known, so that is an error.
absl::StatusOr<std::string> SerializeMessage(const google::protobuf::Message& message,
                                             GraphFormat format);

}  // namespace sluice::internal
