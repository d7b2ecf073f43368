#include "kernels/text/lookup_table.h"

#include <mutex>

#include "core/words.h"

namespace sluice::internal {
namespace {

absl::string_view ElementBytes(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kString) return Elements<std::string>(tensor)[index];
  return {static_cast<const char*>(Elements(tensor) + index), DTypeSize(tensor.dtype())};
}

std::string DescribeKey(const Tensor& keys, int64_t index) {
  return keys.dtype() == DType::kString ? Quoted(ElementBytes(keys, index))
                                        : std::to_string(Integers(keys)[index]);
}

}  // namespace

LookupTable::LookupTable(Declaration declaration)
    : declaration_(std::move(declaration)),
      copy_key_(declaration_.key_type, {}),
      copy_value_(declaration_.value_type, declaration_.value_shape),
      is_ready_(declaration_.is_mutable) {}

int64_t LookupTable::size() const {
  const std::shared_lock lock(mutex_);
  return std::ssize(row_of_);
}

absl::StatusOr<Tensor> LookupTable::Find(const Tensor& keys, const Tensor& fallback) const {
  SLUICE_RETURN_IF_ERROR(CheckKeys(keys));
  const bool has_one_fallback = fallback.rank() == std::ssize(declaration_.value_shape);
  SLUICE_RETURN_IF_ERROR(CheckValues(fallback, has_one_fallback ? Dims() : keys.shape().dims()));
  const Shape shape(JoinDims({keys.shape().dims(), declaration_.value_shape}));
  SLUICE_ASSIGN_OR_RETURN(Tensor found, Tensor::Allocate(declaration_.value_type, shape));
  const std::shared_lock lock(mutex_);
  if (!is_ready_)
    return FailedPrecondition("the table has not been filled. Run its initialiser first.");
  for (int64_t i = 0; i < keys.size(); ++i) {
    if (const auto row = row_of_.find(ElementBytes(keys, i)); row != row_of_.end()) {
      copy_value_(values_, row->second, found, i);
    } else {
      copy_value_(fallback, has_one_fallback ? 0 : i, found, i);
    }
  }
  return found;
}

absl::StatusOr<std::pair<Tensor, Tensor>> LookupTable::Export() const {
  const std::shared_lock lock(mutex_);
  return CopyRows(std::ssize(row_of_));
}

absl::Status LookupTable::Import(const Tensor& keys, const Tensor& values) {
  SLUICE_RETURN_IF_ERROR(CheckKeys(keys));
  SLUICE_RETURN_IF_ERROR(CheckValues(values, keys.shape().dims()));
  const std::scoped_lock lock(mutex_);
  if (declaration_.is_mutable) row_of_.clear();
  SLUICE_RETURN_IF_ERROR(Put(keys, values));
  is_ready_ = true;
  return absl::OkStatus();
}

absl::Status LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  SLUICE_RETURN_IF_ERROR(CheckIsMutable());
  SLUICE_RETURN_IF_ERROR(CheckKeys(keys));
  SLUICE_RETURN_IF_ERROR(CheckValues(values, keys.shape().dims()));
  const std::scoped_lock lock(mutex_);
  return Put(keys, values);
}

absl::Status LookupTable::Remove(const Tensor& keys) {
  SLUICE_RETURN_IF_ERROR(CheckIsMutable());
  SLUICE_RETURN_IF_ERROR(CheckKeys(keys));
  const std::scoped_lock lock(mutex_);
  for (int64_t i = 0; i < keys.size(); ++i) {
    const auto entry = row_of_.find(ElementBytes(keys, i));
    if (entry == row_of_.end()) continue;
    const int64_t gap = entry->second;
    row_of_.erase(entry);
    const int64_t last = std::ssize(row_of_);
    if (gap == last) continue;
    copy_key_(keys_, last, keys_, gap);
    copy_value_(values_, last, values_, gap);
    row_of_[ElementBytes(keys_, gap)] = gap;
  }
  return absl::OkStatus();
}

absl::Status LookupTable::CheckKeys(const Tensor& keys) const {
  if (keys.dtype() == declaration_.key_type) return absl::OkStatus();
  return InvalidArgument("the keys are %s, but the table's are %s", keys.dtype(),
                         declaration_.key_type);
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

absl::Status LookupTable::Put(const Tensor& keys, const Tensor& values) {
  if (const int64_t most = std::ssize(row_of_) + keys.size(); most > keys_.size()) {
    SLUICE_ASSIGN_OR_RETURN(std::tie(keys_, values_), CopyRows(std::max(most, 2 * keys_.size())));
  }
  for (int64_t i = 0; i < keys.size(); ++i) {
    const auto [entry, is_new] = row_of_.try_emplace(ElementBytes(keys, i), std::ssize(row_of_));
    const int64_t row = entry->second;
    if (!is_new && !declaration_.is_mutable &&
        ElementBytes(values_, row) != ElementBytes(values, i)) {
      return InvalidArgument("the key %s has two different values", DescribeKey(keys, i));
    }
    copy_key_(keys, i, keys_, row);
    copy_value_(values, i, values_, row);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::pair<Tensor, Tensor>> LookupTable::CopyRows(int64_t capacity) const {
  const Shape shape(JoinDims({{capacity}, declaration_.value_shape}));
  SLUICE_ASSIGN_OR_RETURN(Tensor keys, Tensor::Allocate(declaration_.key_type, {capacity}));
  SLUICE_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(declaration_.value_type, shape));
  for (int64_t row = 0; row < std::ssize(row_of_); ++row) {
    copy_key_(keys_, row, keys, row);
    copy_value_(values_, row, values, row);
  }
  return std::pair(std::move(keys), std::move(values));
}

}  // namespace sluice::internal
