// Tensors by index, in a tree whose copies share all the parts that neither has changed.
//
// A loop and its gradient change, keep and add up lists in each turn. With this, each of those
// costs the logarithm of a list's length, and an index that is not set costs nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sluice/tensor.h"

namespace sluice::internal {

class TensorTree {
 public:
  // How many are set.
  int64_t count() const;
  // It has no value if it is not set. No index is negative.
  const Tensor& operator[](int64_t index) const;
  // The first index that is set, and is not below `from`.
  std::optional<int64_t> NextSet(int64_t from) const;

  // A tensor with no value unsets the index.
  void Set(int64_t index, Tensor tensor);
  void UnsetFrom(int64_t first);

 private:
  struct Branch;

  bool Covers(int64_t index) const;

  std::shared_ptr<Branch> root_;  // Null, as any branch, if nothing in it is set.
  int root_shift_ = 0;            // How many bits of an index lie below those that the root reads.
};

}  // namespace sluice::internal
