// Protobuf messages in either of their forms, binary and text.
#pragma once

#include <string>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>
#include <google/protobuf/message.h>

#include "sluice/graph_io.h"

namespace sluice::internal {

// Tells the form from the content. Text is parsed strictly: a mistyped field is an error.
absl::Status ParseMessage(absl::string_view content, google::protobuf::Message& message);

absl::StatusOr<std::string> SerializeMessage(const google::protobuf::Message& message,
                                             GraphFormat format);

}  // namespace sluice::internal
