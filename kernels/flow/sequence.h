// A sequence of tensors, which is what lists, arrays, stacks and optionals all hold.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "kernels/flow/tensor_tree.h"
#include "kernels/flow/variant.h"

namespace sluice::internal {

// A copy takes constant time.
class Sequence final : public SummableVariant {
 public:
  // With an invalid `element_type`, each item may be of any dtype.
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

  int64_t size() const { return size_; }
  absl::Status Resize(int64_t new_size);
  absl::Status CheckIndex(int64_t index) const;
  absl::Status Set(int64_t index, Tensor item);
  absl::Status Append(Tensor item);

  // It has no value if it is not set.
  const Tensor& item(int64_t index) const { return items_[index]; }
  // Each of these reads an item that is not set as zeros, if `hint` helps to tell their shape.
  absl::StatusOr<Tensor> Get(int64_t index, const PartialShape& hint) const;
  absl::StatusOr<Tensor> Stack(absl::Span<const int64_t> indices, const PartialShape& hint) const;
  // Sets outputs 0 and 1 to the rows of all items, and to how many each has. `lengths` may say that
  // for those that are not set.
  absl::Status Concatenate(KernelContext& c, const PartialShape& hint, const Dims& lengths) const;

  // One in which no item is set, and each reads as zeros of the shape that it has in this one.
  Sequence Zeroed() const;
  absl::StatusOr<ResourcePtr> Zeros() const override;
  absl::StatusOr<ResourcePtr> Plus(const KernelContext& c, const SummableVariant& other,
                                   int depth) const override;
  bool IsBlank() const override { return dtype == DType::kInvalid && size_ == 0; }

  DType dtype;
  PartialShape element_shape;
  int64_t most_items = -1;  // If not negative.

 private:
  // A tensor of the item's shape. It has no value if none is known.
  const Tensor& PatternOf(int64_t index) const;

  int64_t size_ = 0;
  TensorTree items_;
  TensorTree zeroed_;  // An item that is not set reads as zeros like the tensor in its place here.
};

// The rows of `x`, one by one or in runs of `lengths`.
absl::StatusOr<std::vector<Tensor>> SplitIntoRows(const Tensor& x);
absl::StatusOr<std::vector<Tensor>> SplitIntoRuns(const Tensor& x, const Dims& lengths);

}  // namespace sluice::internal
