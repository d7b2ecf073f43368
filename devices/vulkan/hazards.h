// Which dispatches must wait for earlier ones. Between two barriers, a GPU may run them at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <absl/container/inlined_vector.h>

namespace sluice::internal::vulkan {

struct Access {
  uint64_t address;
  uint64_t bytes;
  bool writes;
};
using Accesses = absl::InlinedVector<Access, 8>;

class Hazards {
 public:
  // Notes a dispatch, and returns whether a barrier must come before it.
  bool NeedsBarrier(const Accesses& next) {
    const auto clashes = [&](const Access& a) {
      return std::ranges::any_of(since_barrier_, [&](const Access& b) {
        return (a.writes || b.writes) && a.address < b.address + b.bytes &&
               b.address < a.address + a.bytes;
      });
    };
    const bool waits = since_barrier_.size() > kMostAccesses || std::ranges::any_of(next, clashes);
    if (waits) since_barrier_.clear();
    since_barrier_.insert(since_barrier_.end(), next.begin(), next.end());
    return waits;
  }

 private:
  static constexpr size_t kMostAccesses = 96;  // So that the search stays short.

  std::vector<Access> since_barrier_;
};

}  // namespace sluice::internal::vulkan
