// The bytes of a .npy file.
#pragma once

#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

#include "sluice/tensor.h"

namespace sluice::internal {

absl::StatusOr<Tensor> ParseNpy(absl::string_view bytes);

// What comes before the tensor's own bytes.
absl::StatusOr<std::string> NpyHeader(const Tensor& tensor);

}  // namespace sluice::internal
