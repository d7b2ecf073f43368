#include "kernels/random/philox.h"

#include <random>
#include <utility>

#include "core/tensor/integers.h"

namespace sluice::internal {
namespace {

uint32_t Low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t High(uint64_t bits) { return static_cast<uint32_t>(bits >> 32U); }

PhiloxStream StreamOfNode(const Attrs& attrs) {
  const auto key = static_cast<uint64_t>(attrs.get<int64_t>("seed"));
  const auto start = static_cast<uint64_t>(attrs.get<int64_t>("seed2"));
  if (key == 0 && start == 0) return PhiloxStream::FromEntropy();
  return {key, absl::MakeUint128(start, 0)};
}

}  // namespace

PhiloxStream PhiloxStream::FromSeeds(const Tensor& seeds) {
  const Integers words(seeds);
  constexpr uint64_t kScramblingKey = 0x02461E293EC8F720;
  PhiloxStream scrambled(kScramblingKey, absl::MakeUint128(words[1], words[0]));
  const uint64_t key = scrambled.Next64();
  return {key, absl::MakeUint128(scrambled.Next64(), 0)};
}

PhiloxStream PhiloxStream::FromEntropy() {
  std::random_device entropy;
  std::uniform_int_distribution<uint64_t> any;
  return {any(entropy), absl::MakeUint128(any(entropy), 0)};
}

void PhiloxStream::Shuffle(absl::Span<int64_t> items) {
  for (size_t i = 0; i + 1 < items.size(); ++i) {
    std::swap(items[i], items[i + (Next32() % (items.size() - i))]);
  }
}

void PhiloxStream::NextBlock() {
  const uint64_t low = absl::Uint128Low64(counter_);
  const uint64_t high = absl::Uint128High64(counter_);
  Block c = {Low(low), High(low), Low(high), High(high)};
  uint32_t k0 = Low(key_);
  uint32_t k1 = High(key_);
  for (int round = 0; round < 10; ++round) {
    const uint64_t p = uint64_t{0xD2511F53} * c[0];
    const uint64_t q = uint64_t{0xCD9E8D57} * c[2];
    c = {High(q) ^ c[1] ^ k0, Low(q), High(p) ^ c[3] ^ k1, Low(p)};
    k0 += 0x9E3779B9;
    k1 += 0xBB67AE85;
  }
  block_ = c;
  used_ = 0;
  ++counter_;
}

SharedStream::SharedStream(const Attrs& attrs) : next_(StreamOfNode(attrs)) {}

PhiloxStream SharedStream::Reserve(absl::uint128 blocks) const {
  const std::scoped_lock lock(mutex_);
  return std::exchange(next_, next_.Ahead(blocks));
}

RandomKernel::RandomKernel(const Attrs& attrs)
    : stream_(attrs),
      start_(stream_.next_),
      is_seeded_(attrs.get<int64_t>("seed") != 0 || attrs.get<int64_t>("seed2") != 0) {}

void RandomKernel::Keep(Archive& archive) const {
  if (!is_seeded_) return;
  const std::scoped_lock lock(stream_.mutex_);
  const absl::uint128 blocks = stream_.next_.counter() - start_.counter();
  uint64_t high = absl::Uint128High64(blocks);
  uint64_t low = absl::Uint128Low64(blocks);
  archive(high, low);
  stream_.next_ = start_.Ahead(absl::MakeUint128(high, low));
}

void RandomKernel::Rewind() const {
  const std::scoped_lock lock(stream_.mutex_);
  if (is_seeded_) stream_.next_ = start_;
}

}  // namespace sluice::internal
