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
  virtual PartialShape shape() const { return {}; }
};

// The element of a tensor of DType::kResource, whose holders share an object that changes, or of
// DType::kVariant, whose object is a value: it is changed only by a sole holder.
using ResourcePtr = std::shared_ptr<Resource>;

// A scalar that refers to `resource`. Reference edges carry these too.
absl::StatusOr<Tensor> MakeHandle(ResourcePtr resource, DType dtype = DType::kResource);

// Null if `tensor` is not a handle.
inline Resource* ResourceOf(const Tensor& tensor, DType dtype = DType::kResource) {
  if (tensor.dtype() != dtype || tensor.size() != 1) return nullptr;
  return static_cast<const ResourcePtr*>(tensor.data())->get();
}

}  // namespace sluice::internal
