#include "kernels/text/tables/compact_table.h"

#include "core/words.h"

namespace sluice::internal {
namespace {

std::string DescribeKey(const Tensor& keys, int64_t index) {
  return keys.dtype() == DType::kString ? Quoted(ElementBytes(keys, index))
                                        : std::to_string(Integers(keys)[index]);
}

}  // namespace

absl::StatusOr<int64_t> CompactTable::RowOf(const Tensor& keys, int64_t key) const {
  const auto entry = row_of_.find(ElementBytes(keys, key));
  return entry == row_of_.end() ? -1 : entry->second;
}

absl::Status CompactTable::Fill(const Tensor& keys, const Tensor& values) {
  SLUICE_RETURN_IF_ERROR(CheckPairs(keys, values));
  if (declaration().is_mutable) row_of_.clear();
  return Put(keys, values, keys.size());
}

absl::Status CompactTable::Put(const Tensor& keys, const Tensor& values, int64_t count) {
  if (const int64_t most = CountPairs() + count; most > key_rows.size()) {
    SLUICE_ASSIGN_OR_RETURN(std::tie(key_rows, value_rows),
                            CopyRows(std::max(most, 2 * key_rows.size())));
  }
  for (int64_t i = 0; i < count; ++i) {
    const auto [entry, is_new] = row_of_.try_emplace(ElementBytes(keys, i), CountPairs());
    const int64_t row = entry->second;
    if (!is_new && !declaration().is_mutable &&
        ElementBytes(value_rows, row) != ElementBytes(values, i)) {
      return InvalidArgument("the key %s has two different values", DescribeKey(keys, i));
    }
    copy_key(keys, i, key_rows, row);
    copy_value(values, i, value_rows, row);
  }
  return absl::OkStatus();
}

absl::Status CompactTable::Erase(int64_t row) {
  row_of_.erase(ElementBytes(key_rows, row));
  const int64_t last = CountPairs();
  if (row == last) return absl::OkStatus();
  copy_key(key_rows, last, key_rows, row);
  copy_value(value_rows, last, value_rows, row);
  row_of_[ElementBytes(key_rows, row)] = row;
  return absl::OkStatus();
}

absl::StatusOr<LookupTable::Pairs> CompactTable::CopyRows(int64_t capacity) const {
  const Shape shape(JoinDims({{capacity}, declaration().value_shape}));
  SLUICE_ASSIGN_OR_RETURN(Tensor keys, Tensor::Allocate(declaration().key_type, {capacity}));
  SLUICE_ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(declaration().value_type, shape));
  for (int64_t row = 0; row < CountPairs(); ++row) {
    copy_key(key_rows, row, keys, row);
    copy_value(value_rows, row, values, row);
  }
  return Pairs(std::move(keys), std::move(values));
}

}  // namespace sluice::internal
