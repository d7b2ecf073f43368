// Tensors in NumPy's .npy format.
#pragma once

#include <filesystem>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "sluice/tensor.h"

namespace sluice {

// Reads numbers, bools and strings, in either byte order and in C or Fortran order.
absl::StatusOr<Tensor> LoadNpy(const std::filesystem::path& path);
absl::Status SaveNpy(const Tensor& tensor, const std::filesystem::path& path);

}  // namespace sluice
