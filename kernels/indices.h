// Indices that have been checked against the size of an axis.
#pragma once

#include <cstdint>

#include "sluice/kernel.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// They are a copy: an input may alias a variable, and so change after it has been checked.
class Indices {
 public:
  // Input `index` of the kernel, each element of which must be in [lowest, limit).
  static absl::StatusOr<Indices> FromInput(const KernelContext& c, int index, int64_t limit,
                                           int64_t lowest = 0);

  int64_t operator[](int64_t i) const { return begin()[i]; }
  int64_t size() const { return values_.size(); }
  const int64_t* begin() const { return static_cast<const int64_t*>(values_.data()); }
  const int64_t* end() const { return begin() + size(); }

 private:
  explicit Indices(Tensor values) : values_(std::move(values)) {}

  Tensor values_;
};

}  // namespace sluice::internal
