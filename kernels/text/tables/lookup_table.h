// Tables from keys to values, of any dtypes.
#pragma once

#include <shared_mutex>
#include <utility>

#include "core/tensor/resource.h"
#include "kernels/blocks.h"

namespace sluice::internal {

// Safe to use from many threads. Each method checks the dtypes and shapes that it is given.
// Subclasses decide in which row of key_rows and value_rows each pair lies.
class LookupTable : public Resource {
 public:
  struct Declaration {
    DType key_type;
    DType value_type;
    Dims value_shape;
    bool is_mutable;
    Dims key_shape = {};

    friend bool operator==(const Declaration&, const Declaration&) = default;
  };
  using Pairs = std::pair<Tensor, Tensor>;

  const Declaration& declaration() const { return declaration_; }
  PartialShape shape() const override { return PartialShape(declaration_.key_shape); }
  int64_t size() const;

  // `fallback` is one value, or has one for each key.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback) const;
  absl::StatusOr<Pairs> Export() const;

  // A table that is not mutable may be filled again, but no key may get another value.
  absl::Status Import(const Tensor& keys, const Tensor& values);
  absl::Status Insert(const Tensor& keys, const Tensor& values);
  absl::Status Remove(const Tensor& keys);

 protected:
  explicit LookupTable(Declaration declaration);

  // Returns the shape of the batch of keys.
  absl::StatusOr<Shape> CheckKeys(const Tensor& keys) const;
  absl::StatusOr<Shape> CheckPairs(const Tensor& keys, const Tensor& values) const;

  // These are called with the lock held. `key` counts keys, which may have several elements each.
  virtual int64_t CountPairs() const = 0;
  virtual absl::StatusOr<int64_t> RowOf(const Tensor& keys, int64_t key) const = 0;  // Or -1.
  virtual absl::StatusOr<Pairs> CopyPairs() const = 0;
  virtual absl::Status Fill(const Tensor& keys, const Tensor& values) = 0;  // It checks them.
  virtual absl::Status Put(const Tensor& keys, const Tensor& values, int64_t count) = 0;
  virtual absl::Status Erase(int64_t row) = 0;

  const RowCopier copy_key;
  const RowCopier copy_value;
  Tensor key_rows;
  Tensor value_rows;

 private:
  absl::Status CheckValues(const Tensor& values, const Dims& outer) const;
  absl::Status CheckIsMutable() const;

  const Declaration declaration_;
  mutable std::shared_mutex mutex_;  // Guards all that can change, in subclasses too.
  bool is_ready_;
};

// The bytes of a string, or of a number.
absl::string_view ElementBytes(const Tensor& tensor, int64_t index);

}  // namespace sluice::internal
