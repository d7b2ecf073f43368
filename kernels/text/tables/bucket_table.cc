#include "kernels/text/tables/bucket_table.h"

#include <bit>

#include "kernels/text/hashes.h"

namespace sluice::internal {
namespace {

absl::Status CheckBucketCount(int64_t buckets) {
  if (buckets >= 4 && std::has_single_bit(static_cast<uint64_t>(buckets))) return absl::OkStatus();
  return InvalidArgument("there are %d buckets, but must be a power of 2 from 4 on", buckets);
}

uint64_t HashOfElement(const Tensor& keys, int64_t index) {
  if (keys.dtype() == DType::kString) return MurmurHashOf(ElementBytes(keys, index));
  return keys.dtype() == DType::kInt32 ? Elements<int32_t>(keys)[index]
                                       : Elements<int64_t>(keys)[index];
}

}  // namespace

absl::StatusOr<std::shared_ptr<LookupTable>> BucketTable::Create(Declaration declaration,
                                                                 Options options) {
  declaration.key_shape = options.empty_key.shape().dims();
  if (options.empty_key.size() == 0) return InvalidArgument("empty_key has no elements");
  if (!(options.most_load > 0 && options.most_load < 1)) {
    return InvalidArgument("max_load_factor is %g, but must be between 0 and 1", options.most_load);
  }
  SLUICE_RETURN_IF_ERROR(CheckBucketCount(options.buckets));
  SLUICE_ASSIGN_OR_RETURN(options.empty_key, options.empty_key.Clone());
  if (options.deleted_key.has_value()) {
    SLUICE_ASSIGN_OR_RETURN(options.deleted_key, options.deleted_key.Clone());
  }
  auto table = std::make_shared<BucketTable>(std::move(declaration), options);
  if (table->AreEqual(options.empty_key, 0, options.deleted_key, 0)) {
    return InvalidArgument("empty_key and deleted_key are equal");
  }
  SLUICE_RETURN_IF_ERROR(table->Rebuild(options.buckets, {}));
  return table;
}

BucketTable::BucketTable(Declaration declaration, Options options)
    : LookupTable(std::move(declaration)),
      options_(std::move(options)),
      key_size_(options_.empty_key.size()) {}

bool BucketTable::AreEqual(const Tensor& a, int64_t a_key, const Tensor& b, int64_t b_key) const {
  for (int64_t i = 0; i < key_size_ && b.has_value(); ++i) {
    if (ElementBytes(a, (a_key * key_size_) + i) != ElementBytes(b, (b_key * key_size_) + i)) {
      return false;
    }
  }
  return b.has_value();
}

bool BucketTable::IsMark(const Tensor& keys, int64_t key) const {
  return AreEqual(keys, key, options_.empty_key, 0) || AreEqual(keys, key, options_.deleted_key, 0);
}

uint64_t BucketTable::HashOf(const Tensor& keys, int64_t key) const {
  if (key_size_ == 1) return HashOfElement(keys, key);
  uint64_t hash = 0;
  for (int64_t i = key * key_size_; i < (key + 1) * key_size_; ++i) {
    hash ^= HashOfElement(keys, i) + 0x9e3779b97f4a7800 + (hash << 10) + (hash >> 4);
  }
  return hash;
}

// Steps of 1, 2, 3 and so on reach each of a power of 2 buckets once.
int64_t BucketTable::Probe(const Tensor& keys, int64_t key) const {
  const int64_t buckets = key_rows.dim(0);
  auto bucket = static_cast<int64_t>(HashOf(keys, key) % buckets);
  int64_t first_free = -1;
  for (int64_t step = 1; step <= buckets; bucket = (bucket + step++) & (buckets - 1)) {
    if (AreEqual(key_rows, bucket, keys, key)) return bucket;
    if (first_free < 0 && IsMark(key_rows, bucket)) first_free = bucket;
    if (AreEqual(key_rows, bucket, options_.empty_key, 0)) break;
  }
  return first_free;
}

absl::StatusOr<int64_t> BucketTable::RowOf(const Tensor& keys, int64_t key) const {
  if (IsMark(keys, key))
    return InvalidArgument("key %d is the table's empty_key or deleted_key", key);
  const int64_t bucket = Probe(keys, key);
  return bucket >= 0 && AreEqual(key_rows, bucket, keys, key) ? bucket : -1;
}

absl::StatusOr<LookupTable::Pairs> BucketTable::CopyPairs() const {
  SLUICE_ASSIGN_OR_RETURN(Tensor keys, key_rows.Clone());
  SLUICE_ASSIGN_OR_RETURN(Tensor values, value_rows.Clone());
  return Pairs(std::move(keys), std::move(values));
}

// The pairs are hashed again, so that a key is found whichever bucket the input had it in.
absl::Status BucketTable::Fill(const Tensor& keys, const Tensor& values) {
  const Dim buckets = keys.rank() == 0 ? 0 : keys.dim(0);
  SLUICE_RETURN_IF_ERROR(CheckBucketCount(buckets));
  const Shape key_shape = {buckets, key_size_};
  const Shape value_shape = {buckets, value_rows.dim(1)};
  if (keys.dtype() != key_rows.dtype() || values.dtype() != value_rows.dtype() ||
      keys.shape() != key_shape || values.shape() != value_shape) {
    return InvalidArgument("the buckets are %s%s and %s%s, but must be %s%s and %s%s", keys.dtype(),
                           keys.shape(), values.dtype(), values.shape(), key_rows.dtype(),
                           key_shape, value_rows.dtype(), value_shape);
  }
  return Rebuild(buckets, {keys, values});
}

absl::Status BucketTable::Put(const Tensor& keys, const Tensor& values, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (IsMark(keys, i)) return RowOf(keys, i).status();
  }
  int64_t buckets = key_rows.dim(0);
  while (static_cast<double>(size_ + count) > static_cast<double>(buckets) * options_.most_load) {
    SLUICE_RETURN_IF_ERROR(CheckRoomFor(buckets, "buckets", {2, sizeof(int32_t)}));
    buckets *= 2;
  }
  // Where marks of deletion have taken most of the empty buckets, a search would pass nearly all.
  const bool is_clogged = num_deleted_ > (buckets - size_) / 8 * 7 && buckets > 64;
  if (buckets > key_rows.dim(0) || is_clogged)
    SLUICE_RETURN_IF_ERROR(Rebuild(buckets, {key_rows, value_rows}));
  for (int64_t i = 0; i < count; ++i) Store(keys, values, i);
  return absl::OkStatus();
}

void BucketTable::Store(const Tensor& keys, const Tensor& values, int64_t pair) {
  const int64_t bucket = Probe(keys, pair);
  if (AreEqual(key_rows, bucket, options_.deleted_key, 0)) --num_deleted_;
  if (IsMark(key_rows, bucket)) ++size_;
  copy_key(keys, pair, key_rows, bucket);
  copy_value(values, pair, value_rows, bucket);
}

absl::Status BucketTable::Erase(int64_t row) {
  if (!options_.deleted_key.has_value()) return InvalidArgument("the table has no deleted_key");
  copy_key(options_.deleted_key, 0, key_rows, row);
  --size_;
  ++num_deleted_;
  return absl::OkStatus();
}

absl::Status BucketTable::Rebuild(int64_t buckets, const Pairs& pairs) {
  const auto& [keys, values] = pairs;
  const Dim value_size = Shape(declaration().value_shape).num_elements();
  SLUICE_ASSIGN_OR_RETURN(Tensor new_keys,
                          Tensor::Allocate(declaration().key_type, {buckets, key_size_}));
  SLUICE_ASSIGN_OR_RETURN(value_rows,
                          Tensor::Zeros(declaration().value_type, {buckets, value_size}));
  key_rows = std::move(new_keys);
  for (int64_t row = 0; row < buckets; ++row) copy_key(options_.empty_key, 0, key_rows, row);
  size_ = num_deleted_ = 0;
  for (int64_t row = 0; row < keys.size() / key_size_; ++row) {
    if (!IsMark(keys, row)) Store(keys, values, row);
  }
  return absl::OkStatus();
}

}  // namespace sluice::internal
