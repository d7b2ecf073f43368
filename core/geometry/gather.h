// The axes that the Gather ops work along.
#pragma once

#include <cstdint>
#include <optional>

#include <absl/status/statusor.h>

#include "sluice/shape.h"

namespace sluice::internal {

struct GatherAxes {
  int axis;        // Of params, which the indices pick along.
  int batch_dims;  // The leading axes that params and indices share.
};

// Either number may count from the end. Without `axis`, it is the one after the batch axes.
absl::StatusOr<GatherAxes> ResolveGatherAxes(const Dims& params, const Dims& indices,
                                             std::optional<int64_t> axis, int64_t batch_dims);

}  // namespace sluice::internal
