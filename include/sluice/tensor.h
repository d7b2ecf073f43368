// Tensor: an n-dimensional array, and the value on every edge of a graph.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/dtype.h"
#include "sluice/shape.h"

namespace sluice {

class Device;

namespace internal {

class Buffer;
class TensorAccess;

// A counted reference to a tensor's memory.
class BufferRef {
 public:
  BufferRef() = default;
  explicit BufferRef(Buffer* adopted) : buffer_(adopted) {}
  BufferRef(const BufferRef& other) : buffer_(other.buffer_) {
    if (buffer_ != nullptr) Retain(buffer_);
  }
  BufferRef(BufferRef&& other) noexcept : buffer_(std::exchange(other.buffer_, nullptr)) {}
  BufferRef& operator=(BufferRef other) noexcept {
    std::swap(buffer_, other.buffer_);
    return *this;
  }
  ~BufferRef() {
    if (buffer_ != nullptr) Release(buffer_);
  }

  Buffer* get() const { return buffer_; }

 private:
  static void Retain(Buffer* buffer);
  static void Release(Buffer* buffer);

  Buffer* buffer_ = nullptr;
};

}  // namespace internal

// A tensor behaves as a value, and is cheap to copy: copies share their memory until one is
// written to. One that could not be made, such as by Of with too few values, has no value.
class Tensor {
 public:
  Tensor() = default;  // No value, as one that has been moved from.
  Tensor(const Tensor&) = default;
  Tensor(Tensor&& other) noexcept
      : shape_(std::move(other.shape_)),
        data_(std::exchange(other.data_, nullptr)),
        buffer_(std::move(other.buffer_)),
        dtype_(std::exchange(other.dtype_, DType::kInvalid)) {}
  Tensor& operator=(const Tensor&) = default;
  Tensor& operator=(Tensor&& other) noexcept {
    if (this == &other) return *this;
    shape_ = std::move(other.shape_);
    data_ = std::exchange(other.data_, nullptr);
    dtype_ = std::exchange(other.dtype_, DType::kInvalid);
    buffer_ = std::move(other.buffer_);  // Last, since the old one may hold `other`.
    return *this;
  }
  ~Tensor() = default;

  // Numbers are left uninitialised. The memory is aligned to 64 bytes.
  static absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape);
  // In the memory of `device`, which must outlive the tensor. Strings are always on the host.
  static absl::StatusOr<Tensor> AllocateOn(Device& device, DType dtype, Shape shape);
  static absl::StatusOr<Tensor> Zeros(DType dtype, Shape shape);

  template <Element T>
  static Tensor Of(const Shape& shape, absl::Span<const T> values) {
    return Copy(kDTypeOf<T>, shape, values.data(), std::ssize(values));
  }
  template <Element T>
  static Tensor Vector(absl::Span<const T> values) {
    return Of<T>({static_cast<Dim>(values.size())}, values);
  }
  template <Element T>
  static Tensor Scalar(const T& value) {
    return Copy(kDTypeOf<T>, {}, &value, 1);
  }

  // Reads the caller's memory in place. It must outlive this tensor and its copies, and is never
  // written to. A run keeps no pointer into it: a variable or a fetch gets a copy.
  template <Element T>
  static Tensor Borrow(Shape shape, absl::Span<const T> values) {
    if (shape.num_elements() != std::ssize(values)) return Miscounted(shape, std::ssize(values));
    return {kDTypeOf<T>, std::move(shape), values.data(), {}};
  }

  // Reads memory that `owner` keeps alive, and that nothing changes for as long. Variables and
  // fetches share it without a copy. It is never written to.
  template <Element T>
  static Tensor Adopt(Shape shape, absl::Span<const T> values, std::shared_ptr<const void> owner) {
    return Borrow(std::move(shape), values).OwnedBy(std::move(owner));
  }
  // The same for a dtype of numbers or bools that is known only at run time. The memory must have
  // exactly the bytes of the elements, and be aligned as one of them is.
  static absl::StatusOr<Tensor> Adopt(DType dtype, Shape shape, const void* data, size_t bytes,
                                      std::shared_ptr<const void> owner);

  bool has_value() const { return dtype_ != DType::kInvalid; }
  // Why it has no value: "shape [2,2] takes 4 values, but was given 3".
  absl::Status status() const;
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  Dim dim(int axis) const { return shape_.dim(axis); }
  int64_t size() const { return has_value() ? shape_.num_elements() : 0; }
  size_t byte_size() const { return size() * DTypeSize(dtype_); }
  // Null if the elements are in the host's memory, as those of feeds and fetches are. Otherwise
  // their addresses are the device's.
  Device* device() const;

  // The elements in row-major order. Empty unless T is the element type.
  template <Element T>
  absl::Span<const T> values() const {
    if (dtype_ != kDTypeOf<T>) return {};
    return absl::Span<const T>(static_cast<const T*>(data_), size());
  }
  // Copies the elements first if they are shared or borrowed; empty if there is no memory for that.
  template <Element T>
  absl::Span<T> mutable_values() {
    void* data = dtype_ == kDTypeOf<T> ? mutable_data() : nullptr;
    if (data == nullptr) return {};
    return {static_cast<T*>(data), static_cast<size_t>(size())};
  }
  // The first element, or T() if there is none of that type.
  template <Element T>
  T scalar() const {
    const absl::Span<const T> all = values<T>();
    return all.empty() ? T() : all.front();
  }

  const void* data() const { return data_; }
  void* mutable_data();

  // The same elements under another shape of the same size, without a copy.
  absl::StatusOr<Tensor> Reshaped(Shape shape) const;
  // A copy with memory of its own.
  absl::StatusOr<Tensor> Clone() const;
  // Converts numbers and bools as the Cast op does.
  absl::StatusOr<Tensor> Cast(DType dtype) const;

  // "float32[2,2] [[1 2] [3 4]]". A tensor with more than `max_elements` shows its corners.
  std::string ToString(int64_t max_elements = 1000) const;

 private:
  friend class internal::TensorAccess;

  Tensor(DType dtype, Shape shape, const void* data, internal::BufferRef buffer)
      : shape_(std::move(shape)), data_(data), buffer_(std::move(buffer)), dtype_(dtype) {}

  static Tensor Copy(DType dtype, const Shape& shape, const void* values, int64_t count);
  static Tensor Miscounted(const Shape& shape, int64_t count);
  Tensor OwnedBy(std::shared_ptr<const void> owner) const;

  Shape shape_;
  const void* data_ = nullptr;
  internal::BufferRef buffer_;  // Null if the memory is borrowed.
  DType dtype_ = DType::kInvalid;
};

std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace sluice
