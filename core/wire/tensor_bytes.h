// Tensors as serialised TensorProto messages, for those who need not see the message itself.
#pragma once

#include <cstdint>
#include <string>

#include <absl/status/statusor.h>

#include "sluice/tensor.h"

namespace sluice::internal {

// Strings are a repeated field, or all in tensor_content: their lengths, and then their bytes.
enum class StringLayout : uint8_t { kListed, kPacked };

// Byte for byte what TensorFlow writes.
absl::StatusOr<std::string> TensorToProtoBytes(const Tensor& tensor, StringLayout layout);
absl::StatusOr<Tensor> TensorFromProtoBytes(const std::string& bytes);

}  // namespace sluice::internal
