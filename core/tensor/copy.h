// Moving elements of any dtype.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/geometry/strided_walk.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// Pointer arithmetic in elements whose size is known only at run time.
template <typename Byte>
class BasicElementPointer {
 public:
  using Void = std::conditional_t<std::is_const_v<Byte>, const void, void>;

  BasicElementPointer(Void* data, DType dtype)
      : data_(static_cast<Byte*>(data)), element_size_(static_cast<int64_t>(DTypeSize(dtype))) {}

  Void* operator+(int64_t offset) const { return data_ + (offset * element_size_); }

 private:
  Byte* data_;
  int64_t element_size_;
};
using ElementPointer = BasicElementPointer<std::byte>;
using ConstElementPointer = BasicElementPointer<const std::byte>;

// Copies `count` elements that lie `from_step` apart to places that lie `to_step` apart.
using CopyLoop = void (*)(const void* from, int64_t from_step, void* to, int64_t to_step,
                          int64_t count);
CopyLoop CopyLoopFor(DType dtype);

inline void CopyElements(DType dtype, const void* from, void* to, int64_t count) {
  CopyLoopFor(dtype)(from, 1, to, 1, count);
}

// Copies the positions [begin, end) of a walk over two arrays, from the first to the second.
void CopyAlong(const StridedWalk& walk, int64_t begin, int64_t end, DType dtype, const void* from,
               void* to);

// Sets freshly allocated elements to zero, false or the empty string.
void ZeroElements(DType dtype, void* elements, int64_t count);

// A tensor with a copy of `bytes`, which must be exactly its elements, in this machine's byte
// order.
absl::StatusOr<Tensor> TensorFromBytes(DType dtype, const Shape& shape, absl::string_view bytes);
// Turns big-endian numbers of `width` bytes into little-endian ones, or back.
void SwapBytes(std::string& bytes, size_t width);

// Converts between two dtypes of numbers or bools; null for any others. Floats become integers by
// rounding toward zero, and integers that do not fit wrap around.
using CastLoop = void (*)(const void* from, void* to, int64_t count);
CastLoop CastLoopFor(DType from, DType to);

}  // namespace sluice::internal
