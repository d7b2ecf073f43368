#include "sluice/tensor.h"

#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "core/tensor/copy.h"
#include "core/tensor/element_types.h"
#include "core/tensor/memory_budget.h"
#include "core/tensor/memory_pool.h"
#include "core/tensor/resource.h"
#include "core/tensor/tensor_access.h"
#include "sluice/status.h"

namespace sluice {
namespace internal {

// The head of a block of memory. The elements follow it.
class alignas(kBlockAlignment) Buffer {
 public:
  // Null if there is not that much memory.
  static Buffer* Create(DType dtype, int64_t count) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, DTypeSize(dtype), &bytes) ||
        __builtin_add_overflow(bytes, sizeof(Buffer), &bytes)) {
      return nullptr;
    }
    MemoryBudget* const budget = MemoryBudget::current();
    if (budget != nullptr && !budget->Take(bytes)) return nullptr;
    if (void* block = AllocateBlock(bytes)) return new (block) Buffer(dtype, count, bytes, budget);
    if (budget != nullptr) budget->GiveBack(bytes);
    return nullptr;
  }

  void* data() { return this + 1; }

  void Retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() {
    // The only holder needs no atomic write, which is most of the cost of a release.
    if (!is_exclusive() && references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
    ForObjects([&](auto* objects) { std::destroy_n(objects, count_); });
    if (budget_ != nullptr) std::exchange(budget_, nullptr)->GiveBack(block_bytes_);
    FreeBlock(this, block_bytes_);
  }

  bool is_exclusive() const { return references_.load(std::memory_order_acquire) == 1; }
  bool is_aliased() const { return is_aliased_; }
  void MarkAliased() { is_aliased_ = true; }

 private:
  Buffer(DType dtype, int64_t count, size_t block_bytes, MemoryBudget* budget)
      : dtype_(dtype), count_(count), block_bytes_(block_bytes) {
    if (budget != nullptr) budget_ = budget->shared_from_this();
    ForObjects([&](auto* objects) { std::uninitialized_default_construct_n(objects, count_); });
  }

  // Calls `action` with the elements if they have constructors and destructors.
  template <typename Action>
  void ForObjects(const Action& action) {
    if (dtype_ == DType::kString) action(static_cast<std::string*>(data()));
    if (IsHandle(dtype_)) action(static_cast<ResourcePtr*>(data()));
  }

  std::atomic<int32_t> references_ = 1;
  bool is_aliased_ = false;
  DType dtype_;
  int64_t count_;
  size_t block_bytes_;
  std::shared_ptr<MemoryBudget> budget_;
};

void BufferRef::Retain(Buffer* buffer) { buffer->Retain(); }
void BufferRef::Release(Buffer* buffer) { buffer->Release(); }

bool TensorAccess::IsExclusive(const Tensor& tensor) {
  return tensor.buffer_.get() != nullptr && tensor.buffer_.get()->is_exclusive();
}

void TensorAccess::MarkAliased(Tensor& tensor) { tensor.buffer_.get()->MarkAliased(); }

absl::StatusOr<Tensor> TensorAccess::Snapshot(Tensor tensor) {
  const Buffer* buffer = tensor.buffer_.get();
  if (buffer != nullptr && !buffer->is_aliased()) return tensor;
  return tensor.Clone();
}

absl::StatusOr<Tensor> MakeHandle(ResourcePtr resource, DType dtype) {
  SLUICE_ASSIGN_OR_RETURN(Tensor handle, Tensor::Allocate(dtype, {}));
  *static_cast<ResourcePtr*>(handle.mutable_data()) = std::move(resource);
  return handle;
}

}  // namespace internal

absl::StatusOr<Tensor> Tensor::Allocate(DType dtype, Shape shape) {
  if (DTypeSize(dtype) == 0) return Unimplemented("tensors of %s are not implemented", dtype);
  if (!shape.is_valid()) return InvalidArgument("no tensor can have the shape %s", shape);
  internal::Buffer* buffer = internal::Buffer::Create(dtype, shape.num_elements());
  if (buffer == nullptr) {
    const internal::MemoryBudget* const budget = internal::MemoryBudget::current();
    return absl::ResourceExhaustedError(absl::StrFormat(
        "not enough memory for a %s%s tensor%s", dtype, shape,
        budget != nullptr ? absl::StrFormat(", with a limit of %d bytes", budget->limit()) : ""));
  }
  return Tensor(dtype, std::move(shape), buffer->data(), internal::BufferRef(buffer));
}

absl::StatusOr<Tensor> Tensor::Zeros(DType dtype, Shape shape) {
  SLUICE_ASSIGN_OR_RETURN(Tensor zeros, Allocate(dtype, std::move(shape)));
  internal::ZeroElements(dtype, zeros.mutable_data(), zeros.size());
  return zeros;
}

Tensor Tensor::Copy(DType dtype, const Shape& shape, const void* values, int64_t count) {
  if (shape.num_elements() != count) return {};
  return Tensor(dtype, shape, values, {}).Clone().value_or(Tensor());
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
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, Allocate(dtype_, shape_));
  internal::CopyElements(dtype_, data_, internal::TensorAccess::SharedData(copy), size());
  return copy;
}

}  // namespace sluice
