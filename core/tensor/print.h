// Tensors as text.
#pragma once

#include <cstdint>
#include <string>

#include "sluice/tensor.h"

namespace sluice::internal {

// The element at a row-major offset. A float has the fewest digits that read back as it.
std::string ElementToString(const Tensor& tensor, int64_t offset);

// The indices of that element: "[1,2]".
std::string PositionToString(const Shape& shape, int64_t offset);

}  // namespace sluice::internal
