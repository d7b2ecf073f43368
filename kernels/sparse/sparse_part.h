// What a variant holds of a sparse tensor: its indices, its values or its shape.
#pragma once

#include "core/tensor/resource.h"

namespace sluice::internal {

struct SparsePart final : Resource {
  Tensor tensor;
};

}  // namespace sluice::internal
