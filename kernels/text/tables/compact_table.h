// The table of HashTable and MutableHashTable, whose pairs fill its first rows.
#pragma once

#include <string>

#include <absl/container/flat_hash_map.h>

#include "kernels/text/tables/lookup_table.h"

namespace sluice::internal {

// Its keys are scalars.
class CompactTable final : public LookupTable {
 public:
  explicit CompactTable(Declaration declaration) : LookupTable(std::move(declaration)) {}

 protected:
  int64_t CountPairs() const override { return std::ssize(row_of_); }
  absl::StatusOr<int64_t> RowOf(const Tensor& keys, int64_t key) const override;
  absl::StatusOr<Pairs> CopyPairs() const override { return CopyRows(CountPairs()); }
  absl::Status Fill(const Tensor& keys, const Tensor& values) override;
  absl::Status Put(const Tensor& keys, const Tensor& values, int64_t count) override;
  absl::Status Erase(int64_t row) override;

 private:
  // The first rows of key_rows and value_rows, in tensors with room for `capacity`.
  absl::StatusOr<Pairs> CopyRows(int64_t capacity) const;

  absl::flat_hash_map<std::string, int64_t> row_of_;  // By the bytes of the key.
};

}  // namespace sluice::internal
