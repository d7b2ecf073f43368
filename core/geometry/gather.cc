#include "core/geometry/gather.h"

#include <algorithm>

#include "core/geometry/axes.h"
#include "sluice/status.h"

namespace sluice::internal {

absl::StatusOr<GatherAxes> ResolveGatherAxes(const Dims& params, const Dims& indices,
                                             std::optional<int64_t> axis, int64_t batch_dims) {
  const int64_t batch = batch_dims < 0 ? batch_dims + std::ssize(indices) : batch_dims;
  SLUICE_ASSIGN_OR_RETURN(const int along,
                          NormalizeAxis(axis.value_or(batch), static_cast<int>(params.size())));
  if (batch < 0 || batch > std::ssize(indices) || batch > along) {
    return InvalidArgument("batch_dims is %d, but cannot be past axis %d or the indices' rank %d",
                           batch_dims, along, indices.size());
  }
  if (!std::equal(params.begin(), params.begin() + batch, indices.begin(), Compatible)) {
    return InvalidArgument("params %s and indices %s must agree in their first %d sizes",
                           PartialShape(params), PartialShape(indices), batch);
  }
  return GatherAxes{.axis = along, .batch_dims = static_cast<int>(batch)};
}

}  // namespace sluice::internal
