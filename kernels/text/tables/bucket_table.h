// The table of MutableDenseHashTable.
#pragma once

#include <memory>

#include "kernels/text/tables/lookup_table.h"

namespace sluice::internal {

// A hash table with open addressing, each row of which is a bucket. It exports all its buckets, and
// checkpoints hold those, so each key must lie where TensorFlow would look for it.
class BucketTable final : public LookupTable {
 public:
  struct Options {
    Tensor empty_key;
    Tensor deleted_key;  // Without a value, no key can be removed.
    int64_t buckets;
    double most_load;
  };
  // The keys have the shape of the empty one.
  static absl::StatusOr<std::shared_ptr<LookupTable>> Create(Declaration declaration,
                                                             Options options);

  BucketTable(Declaration declaration, Options options);

 protected:
  int64_t CountPairs() const override { return size_; }
  absl::StatusOr<int64_t> RowOf(const Tensor& keys, int64_t key) const override;
  absl::StatusOr<Pairs> CopyPairs() const override;
  absl::Status Fill(const Tensor& keys, const Tensor& values) override;
  absl::Status Put(const Tensor& keys, const Tensor& values, int64_t count) override;
  absl::Status Erase(int64_t row) override;

 private:
  bool AreEqual(const Tensor& a, int64_t a_key, const Tensor& b, int64_t b_key) const;
  // Whether it is the empty key or the deleted one.
  bool IsMark(const Tensor& keys, int64_t key) const;
  uint64_t HashOf(const Tensor& keys, int64_t key) const;
  // The bucket that has the key, or else the one that it would go into; -1 if all are taken.
  int64_t Probe(const Tensor& keys, int64_t key) const;
  void Store(const Tensor& keys, const Tensor& values, int64_t pair);
  // Replaces all buckets by new ones that hold `pairs`, but for the marks among them.
  absl::Status Rebuild(int64_t buckets, const Pairs& pairs);

  const Options options_;
  const int64_t key_size_;
  int64_t size_ = 0;
  int64_t num_deleted_ = 0;
};

}  // namespace sluice::internal
