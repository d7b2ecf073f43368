#include "core/runtime/checked_shapes.h"

#include <algorithm>
#include <cstring>

#include "core/graph/shape_inference.h"
#include "core/tensor/resource.h"
#include "core/tensor/tensor_access.h"

namespace sluice::internal {
namespace {

bool SameElements(const Tensor& a, const Tensor& b) {
  if (a.dtype() == DType::kString) return a.values<std::string>() == b.values<std::string>();
  return a.size() == 0 || std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
}

}  // namespace

bool CheckedShapes::Matches(absl::Span<const Tensor> inputs) const {
  return has_passed_ &&
         std::ranges::equal(inputs, inputs_, [](const Tensor& input, const TensorFacts& last) {
           if (const Resource* resource = ResourceOf(input)) return resource->shape() == last.shape;
           return input.shape().dims() == last.shape.dims() &&
                  (!last.value.has_value() || SameElements(input, last.value));
         });
}

absl::Status CheckedShapes::Infer(const TypedNode& node, absl::Span<const Tensor> inputs) {
  has_passed_ = false;
  inputs_.clear();
  for (const Tensor& input : inputs) {
    if (const Resource* resource = ResourceOf(input)) {
      inputs_.push_back({.shape = resource->shape()});
    } else {
      inputs_.push_back({.shape = input.shape(), .value = TensorAccess::View(input)});
    }
  }
  absl::InlinedVector<TensorFacts, 3> outputs(node.num_outputs());
  SLUICE_RETURN_IF_ERROR(InferShapes(node, absl::MakeSpan(inputs_), absl::MakeSpan(outputs)));

  for (TensorFacts& input : inputs_) {
    SLUICE_ASSIGN_OR_RETURN(input.value, input.value.Clone());
  }
  outputs_.clear();
  for (const TensorFacts& output : outputs) {
    outputs_.push_back(output.shape.known().value_or(Shape{kUnknownDim}));
  }
  has_passed_ = true;
  return absl::OkStatus();
}

}  // namespace sluice::internal
