#include "kernels/text/hashes.h"

#include <farmhash.h>

#include <cstring>

#include <sodium/crypto_shorthash_siphash24.h>

#include "kernels/text/map_strings.h"
#include "kernels/text/registration.h"

namespace sluice::internal {
namespace {

constexpr uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;

uint64_t FoldHighBits(uint64_t word) { return word ^ (word >> 47); }

uint64_t MixIn(uint64_t hash, uint64_t word) {
  return (hash ^ (FoldHighBits(word * kMurmurFactor) * kMurmurFactor)) * kMurmurFactor;
}

uint64_t FinishHash(uint64_t hash) { return FoldHighBits(FoldHighBits(hash) * kMurmurFactor); }

absl::Status HashToBuckets(KernelContext& c, absl::FunctionRef<uint64_t(absl::string_view)> hash) {
  return MapStrings<int64_t>(
      c, [&, buckets = AttrOf<int64_t>(c, "num_buckets")](const std::string& text) {
        return static_cast<int64_t>(hash(text) % buckets);
      });
}

absl::Status HashWithKey(KernelContext& c) {
  const auto key = AttrOf<std::vector<int64_t>>(c, "key");
  return HashToBuckets(c, [&](absl::string_view text) { return KeyedHashOf(text, key); });
}

// A row of several strings has the fingerprint of their fingerprints.
absl::Status FingerprintRows(KernelContext& c) {
  if (c.input(1).scalar<std::string>() != "farmhash64") {
    return InvalidArgument("method must be 'farmhash64'");
  }
  const Tensor& data = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0));
  const int64_t width = data.shape().num_elements(1, data.rank());
  std::vector<uint64_t> of_strings;
  for (const std::string& text : StringsOf(data)) of_strings.push_back(FingerprintOf(text));
  const Tensor numbers =
      data.dtype() == DType::kString ? Tensor::Borrow<uint64_t>(data.shape(), of_strings) : data;
  for (int64_t row = 0; row < data.dim(0); ++row) {
    const absl::string_view bytes(static_cast<const char*>(Elements(numbers) + (row * width)),
                                  width * DTypeSize(numbers.dtype()));
    const uint64_t hash =
        width == 1 && !of_strings.empty() ? of_strings[row] : FingerprintOf(bytes);
    std::memcpy(MutableElements<uint8_t>(*output) + (row * sizeof(hash)), &hash, sizeof(hash));
  }
  return absl::OkStatus();
}

}  // namespace

uint64_t FingerprintOf(absl::string_view bytes) {
  return util::Fingerprint64(bytes.data(), bytes.size());
}

uint64_t JoinFingerprints(uint64_t first, uint64_t second) {
  return FinishHash(MixIn(first ^ kMurmurFactor, second));
}

uint64_t KeyedHashOf(absl::string_view bytes, absl::Span<const int64_t> key) {
  uint64_t hash = 0;
  crypto_shorthash_siphash24(reinterpret_cast<uint8_t*>(&hash),
                             reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size(),
                             reinterpret_cast<const uint8_t*>(key.data()));
  return hash;
}

uint64_t MurmurHashOf(absl::string_view bytes) {
  uint64_t hash = 0xDECAFCAFFE ^ (bytes.size() * kMurmurFactor);
  while (!bytes.empty()) {
    uint64_t word = 0;
    const size_t size = std::min(bytes.size(), sizeof(word));
    std::memcpy(&word, bytes.data(), size);
    hash = size == sizeof(word) ? MixIn(hash, word) : (hash ^ word) * kMurmurFactor;
    bytes.remove_prefix(size);
  }
  return FinishHash(hash);
}

void RegisterHashKernels(KernelRegistry& kernels) {
  using Context = KernelContext&;
  kernels.Add("StringToHashBucket", [](Context c) { return HashToBuckets(c, MurmurHashOf); });
  kernels.Add("StringToHashBucketFast", [](Context c) { return HashToBuckets(c, FingerprintOf); });
  kernels.Add("StringToHashBucketStrong", HashWithKey);
  kernels.Add("Fingerprint", FingerprintRows);
}

}  // namespace sluice::internal
