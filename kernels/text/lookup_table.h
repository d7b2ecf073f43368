// A hash table of any dtypes.
#pragma once

#include <shared_mutex>
#include <string>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/tensor/resource.h"
#include "kernels/blocks.h"

namespace sluice::internal {

// Safe to use from many threads. Each method checks the dtypes and shapes that it is given.
class LookupTable final : public Resource {
 public:
  struct Declaration {
    DType key_type;
    DType value_type;
    Dims value_shape;
    bool is_mutable;

    friend bool operator==(const Declaration&, const Declaration&) = default;
  };

  explicit LookupTable(Declaration declaration);

  const Declaration& declaration() const { return declaration_; }
  int64_t size() const;

  // `fallback` is one value, or has one for each key.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback) const;
  absl::StatusOr<std::pair<Tensor, Tensor>> Export() const;

  // A table that is not mutable may be filled again, but no key may get another value.
  absl::Status Import(const Tensor& keys, const Tensor& values);
  absl::Status Insert(const Tensor& keys, const Tensor& values);
  absl::Status Remove(const Tensor& keys);

 private:
  absl::Status CheckKeys(const Tensor& keys) const;
  absl::Status CheckValues(const Tensor& values, const Dims& outer) const;
  absl::Status CheckIsMutable() const;
  absl::Status Put(const Tensor& keys, const Tensor& values);
  // The first rows of keys_ and values_, in tensors with room for `capacity`.
  absl::StatusOr<std::pair<Tensor, Tensor>> CopyRows(int64_t capacity) const;

  const Declaration declaration_;
  const RowCopier copy_key_;
  const RowCopier copy_value_;

  mutable std::shared_mutex mutex_;                   // Guards all that follows.
  absl::flat_hash_map<std::string, int64_t> row_of_;  // By the bytes of the key.
  Tensor keys_;
  Tensor values_;
  bool is_ready_;
};

}  // namespace sluice::internal
