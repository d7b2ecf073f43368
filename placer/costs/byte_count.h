// A size that may be only a lower bound.
#pragma once

namespace sluice::internal {

struct ByteCount {
  ByteCount& operator+=(const ByteCount& other) {
    bytes += other.bytes;
    is_lower_bound |= other.is_lower_bound;
    return *this;
  }

  double bytes = 0;  // Not an integer: the sum over a graph that never runs can overflow.
  bool is_lower_bound = false;  // Sizes or turns of a loop that are not known were counted as 1.
};

}  // namespace sluice::internal
