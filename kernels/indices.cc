#include "kernels/indices.h"

#include <limits>

#include "core/tensor/print.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {

absl::StatusOr<Indices> Indices::FromInput(const KernelContext& c, int index, int64_t limit,
                                           int64_t lowest) {
  const Tensor& input = c.input(index);
  SLUICE_ASSIGN_OR_RETURN(
      Tensor copy, input.dtype() == DType::kInt64 ? input.Clone() : input.Cast(DType::kInt64));
  Indices indices(std::move(copy));
  const int64_t* wrong = std::ranges::find_if(
      indices, [&](int64_t value) { return value < lowest || value >= limit; });
  if (wrong == indices.end()) return indices;

  const std::string position =
      input.rank() == 0 ? "" : PositionToString(input.shape(), wrong - indices.begin());
  const std::string rule = limit == std::numeric_limits<int64_t>::max() && *wrong < lowest
                               ? "cannot be negative"
                               : absl::StrFormat("must be in [0, %d)", limit);
  return InvalidArgument("%s%s is %d, but %s", InputName(c, index), position, *wrong, rule);
}

}  // namespace sluice::internal
