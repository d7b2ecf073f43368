// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), keyed and read as TensorFlow does, so that
// equal seeds give its numbers. It is counter-based: any thread can start anywhere in a stream.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <mutex>
#include <numbers>

#include <absl/numeric/int128.h>
#include <absl/types/span.h>

#include "core/state/archive.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// The 32-bit words of the blocks at counter, counter + 1 and so on.
class PhiloxStream {
 public:
  using Block = std::array<uint32_t, 4>;

  PhiloxStream(uint64_t key, absl::uint128 counter) : key_(key), counter_(counter) {}
  // The stream of a stateless op, from its two integers.
  static PhiloxStream FromSeeds(const Tensor& seeds);
  // Another stream each time.
  static PhiloxStream FromEntropy();

  uint64_t key() const { return key_; }
  absl::uint128 counter() const { return counter_; }
  // A stream that starts that many blocks further on.
  PhiloxStream Ahead(absl::uint128 blocks) const { return {key_, counter_ + blocks}; }

  uint32_t Next32() {
    if (used_ == block_.size()) NextBlock();
    return block_[used_++];
  }
  uint64_t Next64() {
    const uint64_t low = Next32();
    return low | (uint64_t{Next32()} << 32U);
  }

  // Uniform in [0, 1), with as many random bits as a float of that many digits has after its point.
  float NextFloat(int digits = 24) {
    const uint32_t limit = 1U << static_cast<uint32_t>(digits - 1);
    return static_cast<float>(Next32() & (limit - 1)) / static_cast<float>(limit);
  }
  double NextDouble() {
    const uint64_t high = Next32() & 0xFFFFFU;
    return static_cast<double>((high << 32U) | Next32()) * 0x1p-52;
  }

  // The same for float, double or an unsigned integer, all of whose bits are then random.
  template <typename T>
  T Next() {
    if constexpr (std::is_floating_point_v<T>) {
      return sizeof(T) == 8 ? NextDouble() : NextFloat();
    } else {
      return sizeof(T) == 8 ? Next64() : Next32();
    }
  }

  // Draws again where the remainder would favour small numbers.
  template <typename Bits>
  Bits Below(Bits limit) {
    Bits bits = Next<Bits>();
    if (std::has_single_bit(limit)) return bits % limit;
    while (bits <= std::numeric_limits<Bits>::max() % limit) bits = Next<Bits>();
    return bits % limit;
  }

  // The transform of Box and Muller.
  template <typename T>
  std::array<T, 2> NextNormalPair() {
    const T radius = std::sqrt(-2 * std::log(std::max(Next<T>(), static_cast<T>(1e-7))));
    const auto angle = static_cast<T>(2 * std::numbers::pi * Next<T>());
    return {radius * std::sin(angle), radius * std::cos(angle)};
  }

  void Shuffle(absl::Span<int64_t> items);

 private:
  void NextBlock();

  uint64_t key_;
  absl::uint128 counter_;
  Block block_ = {};
  size_t used_ = block_.size();
};

// The stream of a stateful node, from its attrs seed and seed2. If both are 0, it is a random one.
class SharedStream {
 public:
  explicit SharedStream(const Attrs& attrs);
  explicit SharedStream(const PhiloxStream& start) : next_(start) {}

  // Sets blocks aside for one call.
  PhiloxStream Reserve(absl::uint128 blocks) const;

 private:
  friend class RandomKernel;

  mutable std::mutex mutex_;
  mutable PhiloxStream next_;
};

// A kernel that draws from its node's stream. If that is seeded, a checkpoint can have its place.
class RandomKernel : public Kernel, public Resumable {
 public:
  explicit RandomKernel(const Attrs& attrs);

  void Keep(Archive& archive) const override;
  void Rewind() const override;

 protected:
  const SharedStream& node_stream() const { return stream_; }

 private:
  SharedStream stream_;
  const PhiloxStream start_;
  const bool is_seeded_;
};

}  // namespace sluice::internal
