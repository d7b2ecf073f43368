// State that outlives a run, and the tensors that refer to it.
#pragma once

#include <memory>

#include "sluice/shape.h"
#include "sluice/tensor.h"

namespace sluice::internal {

class Resource {
 public:
  virtual ~Resource() = default;

  // What shape functions see in place of the handle's own shape.
  virtual PartialShape shape() const = 0;
};

// The element of a tensor of DType::kResource.
using ResourcePtr = std::shared_ptr<Resource>;

// A scalar that refers to `resource`. Reference edges carry these too.
absl::StatusOr<Tensor> MakeHandle(ResourcePtr resource);

// Null if `tensor` is not a handle.
inline Resource* ResourceOf(const Tensor& tensor) {
  if (tensor.dtype() != DType::kResource || tensor.size() != 1) return nullptr;
  return static_cast<const ResourcePtr*>(tensor.data())->get();
}

}  // namespace sluice::internal
