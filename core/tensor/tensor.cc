#include "sluice/tensor.h"

#include "core/tensor/copy.h"
#include "core/tensor/tensor_access.h"
#include "sluice/status.h"

namespace sluice {

void internal::BufferRef::Retain(Buffer* buffer) { buffer->Retain(); }
void internal::BufferRef::Release(Buffer* buffer) { buffer->Release(); }

absl::StatusOr<Tensor> Tensor::Zeros(DType dtype, Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(Tensor zeros, Allocate(dtype, std::move(shape)));
  internal::ZeroElements(dtype, zeros.mutable_data(), zeros.size());
  return zeros;
}

Tensor Tensor::Copy(DType dtype, const Shape& shape, const void* values, int64_t count) {
  if (shape.num_elements() != count) return {};
  return Tensor(dtype, shape, values, {}).Clone().value_or(Tensor());
}

Device* Tensor::device() const {
  return buffer_.get() != nullptr ? buffer_.get()->device() : nullptr;
}

void* Tensor::mutable_data() {
  if (!internal::TensorAccess::IsExclusive(*this)) {
    absl::StatusOr<Tensor> copy = Clone();
    if (!copy.ok()) return nullptr;
    *this = *std::move(copy);
  }
  return internal::TensorAccess::SharedData(*this);
}

absl::StatusOr<Tensor> Tensor::Reshaped(Shape shape) const {
  if (shape.num_elements() != shape_.num_elements()) {
    return InvalidArgument("a tensor of shape %s cannot take the shape %s", shape_, shape);
  }
  return Tensor(dtype_, std::move(shape), data_, buffer_);
}

absl::StatusOr<Tensor> Tensor::Clone() const {
  if (!has_value()) return Tensor();
  if (Device* const holder = device()) {
    SLUICE_ASSIGN_OR_RETURN(Tensor copy, AllocateOn(*holder, dtype_, shape_));
    holder->allocator().Copy(data_, internal::TensorAccess::SharedData(copy), byte_size());
    return copy;
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, shape_));
  internal::CopyElements(dtype_, data_, internal::TensorAccess::SharedData(copy), size());
  internal::TensorAccess::Evict(*this);
  return copy;
}

}  // namespace sluice
