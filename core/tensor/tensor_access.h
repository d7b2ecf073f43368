// What the runtime knows about a tensor's memory, and users need not.
#pragma once

#include <absl/status/statusor.h>

#include "sluice/tensor.h"

namespace sluice::internal {

class TensorAccess {
 public:
  // Whether nothing else can see the memory, so that it may be overwritten.
  static bool IsExclusive(const Tensor& tensor);

  // Says that a reference variable will change this exclusive tensor's memory, shared or not.
  static void MarkAliased(Tensor& tensor);

  // A tensor that stays as it is for as long as it is held: `tensor` itself, or a copy if its
  // memory is borrowed or aliased.
  static absl::StatusOr<Tensor> Snapshot(Tensor tensor);

  // A tensor that borrows the memory of `tensor`. It costs no atomic operation to pass around.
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
