// Reading tensors of indices, axes and sizes, whatever their integer type.
#pragma once

#include <cstdint>

#include <absl/container/fixed_array.h>
#include <absl/types/span.h>

#include "core/tensor/copy.h"
#include "sluice/tensor.h"

namespace sluice::internal {

// The elements of an integer tensor as int64. It copies only those of another type, so the tensor
// must outlive it.
class Integers {
 public:
  explicit Integers(const Tensor& tensor)
      : widened_(tensor.dtype() == DType::kInt64 ? 0 : tensor.size()),
        values_(tensor.values<int64_t>()) {
    if (widened_.empty()) return;
    CastLoopFor(tensor.dtype(), DType::kInt64)(tensor.data(), widened_.data(), tensor.size());
    values_ = widened_;
  }
  Integers(const Integers&) = delete;
  Integers& operator=(const Integers&) = delete;

  int64_t operator[](int64_t i) const { return values_[i]; }
  int64_t size() const { return std::ssize(values_); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  absl::FixedArray<int64_t, 256> widened_;
  absl::Span<const int64_t> values_;
};

inline Dims ToDims(const Tensor& tensor) {
  const Integers values(tensor);
  return {values.begin(), values.end()};
}

// The first element of a tensor that has one.
inline int64_t ToInteger(const Tensor& tensor) { return Integers(tensor)[0]; }

// A tensor of `dtype`, which is int32 or int64. Fails if a value does not fit.
absl::StatusOr<Tensor> IntegerTensor(DType dtype, Shape shape, absl::Span<const int64_t> values);

inline absl::StatusOr<Tensor> IntegerVector(DType dtype, absl::Span<const int64_t> values) {
  return IntegerTensor(dtype, {std::ssize(values)}, values);
}

}  // namespace sluice::internal
