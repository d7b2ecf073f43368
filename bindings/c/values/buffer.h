// Messages to and from the caller's bytes.
#pragma once

#include <cstddef>

#include <absl/status/statusor.h>
#include <google/protobuf/message_lite.h>

#include "sluice/status.h"
#include "tensorflow/c/tf_buffer.h"

namespace sluice::c_api {

// `buffer` must be empty.
absl::Status Serialize(const google::protobuf::MessageLite& message, TF_Buffer& buffer);

template <typename Message>
absl::StatusOr<Message> Parse(const void* data, size_t length) {
  Message message;
  if (length <= INT32_MAX && message.ParseFromArray(data, static_cast<int>(length))) return message;
  return InvalidArgument("the %d bytes are not a serialised %s", length,
                         Message::descriptor()->name());
}

}  // namespace sluice::c_api
