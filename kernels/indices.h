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
  // The last axis of input `index` holds coordinates along the first axes of `shape`. Each becomes
  // a position among those axes. One that lies outside is an error, or else becomes -1.
  static absl::StatusOr<Indices> FromCoordinates(const KernelContext& c, int index,
                                                 const Shape& shape, bool may_lie_outside = false);

  int64_t operator[](int64_t i) const { return begin()[i]; }
  int64_t size() const { return values_.size(); }
  const int64_t* begin() const { return static_cast<const int64_t*>(values_.data()); }
  const int64_t* end() const { return begin() + size(); }

 private:
  explicit Indices(Tensor values) : values_(std::move(values)) {}

  Tensor values_;
};

// Calls `update(i)` for each i whose row is not negative, on the session's threads. Each row
// belongs to one thread, which takes its updates in their order. So the threads change no result.
void ForEachUpdate(const KernelContext& c, const Indices& rows, int64_t cost_per_row,
                   absl::FunctionRef<void(int64_t)> update);

// Writes the coordinates of the element at `offset` in a row-major array of `dims`.
inline void WriteCoordinates(const Dims& dims, int64_t offset, int64_t* point) {
  for (int64_t axis = std::ssize(dims) - 1; axis >= 0; --axis) {
    point[axis] = offset % dims[axis];
    offset /= dims[axis];
  }
}

}  // namespace sluice::internal
