// What the runtime knows about a tensor's memory, and users need not.
#pragma once

#include <absl/status/statusor.h>

#include "core/tensor/buffer.h"
#include "sluice/tensor.h"

namespace sluice::internal {

class TensorAccess {
 public:
  // Takes over a new buffer.
  static Tensor Make(DType dtype, Shape shape, const void* data, Buffer* buffer) {
    return {dtype, std::move(shape), data, BufferRef(buffer)};
  }

  // Null if the memory is borrowed.
  static Buffer* BufferOf(const Tensor& tensor) { return tensor.buffer_.get(); }

  // Whether nothing else can see the memory, so that it may be overwritten.
  static bool IsExclusive(const Tensor& tensor) {
    const Buffer* const buffer = BufferOf(tensor);
    return buffer != nullptr && buffer->writer() == Buffer::Writer::kSoleHolder &&
           buffer->has_one_holder();
  }

  // Whether it stays as it is for as long as it is held: it is neither borrowed nor an alias.
  static bool IsStable(const Tensor& tensor) {
    return BufferOf(tensor) != nullptr && BufferOf(tensor)->writer() != Buffer::Writer::kVariable;
  }
  // `tensor` itself if it is stable, and otherwise a copy.
  static absl::StatusOr<Tensor> Snapshot(Tensor tensor) {
    if (IsStable(tensor)) return tensor;
    return tensor.Clone();
  }

  // See Buffer::Evict.
  static void Evict(const Tensor& tensor) {
    if (BufferOf(tensor) != nullptr) BufferOf(tensor)->Evict();
  }

  // A tensor that borrows the memory of `tensor`, which is the host's. It costs no atomic operation
  // to pass around.
  static Tensor View(const Tensor& tensor) {
    return {tensor.dtype_, tensor.shape_, tensor.data_, {}};
  }

  // Hands the memory of `owner` to a new tensor of the same size, and leaves `owner` a view of it.
  static Tensor TakeMemory(Tensor& owner, Shape shape) {
    return {owner.dtype_, std::move(shape), owner.data_, std::move(owner.buffer_)};
  }

  // Writable memory, without the copy that Tensor::mutable_data would make of a shared tensor.
  static void* SharedData(const Tensor& tensor) { return const_cast<void*>(tensor.data_); }
};

}  // namespace sluice::internal
