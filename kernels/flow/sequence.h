// A sequence of tensors, which is what lists, arrays, stacks and optionals all hold.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/tensor/resource.h"
#include "sluice/kernel.h"

namespace sluice::internal {

struct Sequence final : Resource {
  Sequence(DType element_type, PartialShape shape_of_each)
      : dtype(element_type), element_shape(std::move(shape_of_each)) {}
  Sequence(const Sequence&) = default;
  Sequence(Sequence&&) = default;
  Sequence& operator=(const Sequence&) = delete;
  ~Sequence() override;

  // The one that a variant holds. Fails if its elements are not of a valid `dtype`.
  static absl::StatusOr<const Sequence*> In(const Tensor& variant, DType dtype = DType::kInvalid);
  // The same, to be changed. `variant` first gets a copy if anything else holds it too.
  static absl::StatusOr<Sequence*> ToChangeIn(Tensor& variant, DType dtype = DType::kInvalid);
  absl::StatusOr<Tensor> IntoVariant() &&;

  int64_t size() const { return std::ssize(items); }
  absl::Status Resize(int64_t new_size);
  absl::Status CheckIndex(int64_t index) const;
  absl::Status Set(int64_t index, Tensor item);

  // Each of these reads an item that is not set as zeros, if `hint` helps to tell their shape.
  absl::StatusOr<Tensor> Get(int64_t index, const PartialShape& hint) const;
  absl::StatusOr<Tensor> Stack(absl::Span<const int64_t> indices, const PartialShape& hint) const;
  // Sets outputs 0 and 1 to the rows of all items, and to how many each has. `lengths` may say that
  // for those that are not set.
  absl::Status Concatenate(KernelContext& c, const PartialShape& hint, const Dims& lengths) const;

  DType dtype;
  PartialShape element_shape;
  std::vector<Tensor> items;  // One with no value is not set.
  int64_t most_items = -1;    // If not negative.
};

// The rows of `x`, one by one or in runs of `lengths`.
absl::StatusOr<std::vector<Tensor>> SplitIntoRows(const Tensor& x);
absl::StatusOr<std::vector<Tensor>> SplitIntoRuns(const Tensor& x, const Dims& lengths);

// These take numbers and, item by item, sequences. An item that is not set counts as zeros.
// `depth` is how many sequences `x` lies in.
absl::StatusOr<Tensor> ZerosLikeValue(const Tensor& x, int depth = 0);
absl::StatusOr<Tensor> AddValues(const KernelContext& c, Tensor x, const Tensor& y, int depth = 0);

}  // namespace sluice::internal
