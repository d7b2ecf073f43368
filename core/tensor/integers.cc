#include "core/tensor/integers.h"

#include <utility>

#include "sluice/status.h"

namespace sluice::internal {

absl::StatusOr<Tensor> IntegerTensor(DType dtype, Shape shape, absl::Span<const int64_t> values) {
  const Tensor wide = Tensor::Borrow(std::move(shape), values);
  if (dtype == DType::kInt64) return wide.Clone();
  for (const int64_t value : values) {
    if (!std::in_range<int32_t>(value)) {
      return InvalidArgument("%d does not fit in %s. Ask for int64.", value, dtype);
    }
  }
  return wide.Cast(dtype);
}

}  // namespace sluice::internal
