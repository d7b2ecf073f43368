#include "kernels/text/tables/lookup_table.h"

#include <mutex>

namespace sluice::internal {

absl::string_view ElementBytes(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) return Elements<std::string>(tensor)[index];
  return {static_cast<const char*>(Elements(tensor) + index), DTypeSize(tensor.dtype())};
}

LookupTable::LookupTable(Declaration declaration)
    : copy_key(declaration.key_type, declaration.key_shape),
      copy_value(declaration.value_type, declaration.value_shape),
      declaration_(std::move(declaration)),
      is_ready_(declaration_.is_mutable) {}

int64_t LookupTable::size() const {
  const std::shared_lock lock(mutex_);
  return CountPairs();
}

absl::StatusOr<Tensor> LookupTable::Find(const Tensor& keys, const Tensor& fallback) const {
  SLUICE_ASSIGN_OR_RETURN(const Shape batch, CheckKeys(keys));
  const bool has_one_fallback = fallback.rank() == std::ssize(declaration_.value_shape);
  SLUICE_RETURN_IF_ERROR(CheckValues(fallback, has_one_fallback ? Dims() : batch.dims()));
  const Shape shape(JoinDims({batch.dims(), declaration_.value_shape}));
  SLUICE_ASSIGN_OR_RETURN(Tensor found, Tensor::Allocate(declaration_.value_type, shape));
  const std::shared_lock lock(mutex_);
  if (!is_ready_)
    return FailedPrecondition("the table has not been filled. Run its initialiser first.");
  for (int64_t i = 0; i < batch.num_elements(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t row, RowOf(keys, i));
    if (row >= 0) {
      copy_value(value_rows, row, found, i);
    } else {
      copy_value(fallback, has_one_fallback ? 0 : i, found, i);
    }
  }
  return found;
}

absl::StatusOr<LookupTable::Pairs> LookupTable::Export() const {
  const std::shared_lock lock(mutex_);
  return CopyPairs();
}

absl::Status LookupTable::Import(const Tensor& keys, const Tensor& values) {
  const std::scoped_lock lock(mutex_);
  SLUICE_RETURN_IF_ERROR(Fill(keys, values));
  is_ready_ = true;
  return absl::OkStatus();
}

absl::Status LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  SLUICE_RETURN_IF_ERROR(CheckIsMutable());
  SLUICE_ASSIGN_OR_RETURN(const Shape batch, CheckPairs(keys, values));
  const std::scoped_lock lock(mutex_);
  return Put(keys, values, batch.num_elements());
}

absl::Status LookupTable::Remove(const Tensor& keys) {
  SLUICE_RETURN_IF_ERROR(CheckIsMutable());
  SLUICE_ASSIGN_OR_RETURN(const Shape batch, CheckKeys(keys));
  const std::scoped_lock lock(mutex_);
  for (int64_t i = 0; i < batch.num_elements(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t row, RowOf(keys, i));
    if (row >= 0) SLUICE_RETURN_IF_ERROR(Erase(row));
  }
  return absl::OkStatus();
}

absl::StatusOr<Shape> LookupTable::CheckKeys(const Tensor& keys) const {
  if (keys.dtype() != declaration_.key_type) {
    return InvalidArgument("the keys are %s, but the table's are %s", keys.dtype(),
                           declaration_.key_type);
  }
  const int outer = keys.rank() - static_cast<int>(declaration_.key_shape.size());
  if (outer < 0 || SubDims(keys.shape().dims(), outer) != declaration_.key_shape) {
    return InvalidArgument("the keys have shape %s, which must end with %s", keys.shape(),
                           Shape(declaration_.key_shape));
  }
  return Shape(SubDims(keys.shape().dims(), 0, outer));
}

absl::StatusOr<Shape> LookupTable::CheckPairs(const Tensor& keys, const Tensor& values) const {
  SLUICE_ASSIGN_OR_RETURN(Shape batch, CheckKeys(keys));
  SLUICE_RETURN_IF_ERROR(CheckValues(values, batch.dims()));
  return batch;
}

absl::Status LookupTable::CheckValues(const Tensor& values, const Dims& outer) const {
  const Shape wanted(JoinDims({outer, declaration_.value_shape}));
  if (values.dtype() == declaration_.value_type && values.shape() == wanted)
    return absl::OkStatus();
  return InvalidArgument("the values are %s%s, but must be %s%s", values.dtype(), values.shape(),
                         declaration_.value_type, wanted);
}

absl::Status LookupTable::CheckIsMutable() const {
  return declaration_.is_mutable ? absl::OkStatus() : InvalidArgument("the table is not mutable");
}

}  // namespace sluice::internal
