#include "core/runtime/checked_shapes.h"

#include <algorithm>
#include <cstring>

#include "core/tensor/resource.h"
#include "core/tensor/tensor_access.h"
#include "core/typed/shape_inference.h"

namespace sluice::internal {
namespace {

// With a predicate it is a loop, and for so few that beats a call of memcmp.
bool SameDims(const Dims& a, const Dims& b) {
  return std::ranges::equal(a, b, [](Dim x, Dim y) { return x == y; });
}

bool SameElements(const Tensor& a, const Tensor& b) {
  if (a.dtype() == DType::kString) return a.values<std::string>() == b.values<std::string>();
  return a.size() == 0 || std::memcmp(a.data(), b.data(), a.byte_size()) == 0;
}

}  // namespace

bool CheckedShapes::Matches(absl::Span<const Tensor> inputs) const {
  if (!has_passed_) return false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Resource* resource = ResourceOf(inputs[i]);
    if (resource != nullptr ? resource->shape() != inputs_[i]
                            : !SameDims(inputs[i].shape().dims(), inputs_[i].dims()))
      return false;
  }
  return std::ranges::all_of(
      values_, [&](const auto& last) { return SameElements(inputs[last.first], last.second); });
}

absl::Status CheckedShapes::Infer(const TypedNode& node, absl::Span<const Tensor> inputs) {
  has_passed_ = false;
  absl::InlinedVector<TensorFacts, 3> facts;
  for (const Tensor& input : inputs) {
    if (const Resource* resource = ResourceOf(input)) {
      facts.push_back({.shape = resource->shape()});
    } else if (input.device() != nullptr) {
      facts.push_back({.shape = input.shape()});
    } else {
      facts.push_back({.shape = input.shape(), .value = TensorAccess::View(input)});
    }
  }
  absl::InlinedVector<TensorFacts, 3> outputs(node.num_outputs());
  SLUICE_RETURN_IF_ERROR(InferShapes(node, absl::MakeSpan(facts), absl::MakeSpan(outputs)));

  inputs_.clear();
  values_.clear();
  for (int i = 0; i < std::ssize(facts); ++i) {
    inputs_.push_back(std::move(facts[i].shape));
    if (!facts[i].value.has_value()) continue;
    SLUICE_ASSIGN_OR_RETURN(values_.emplace_back(i, Tensor()).second, facts[i].value.Clone());
  }
  outputs_.clear();
  for (const TensorFacts& output : outputs) {
    outputs_.push_back(output.shape.known().value_or(Shape{kUnknownDim}));
  }
  has_passed_ = true;
  return absl::OkStatus();
}

}  // namespace sluice::internal
