// One feature of a batch of examples, in the forms that the parsing ops give it.
#pragma once

#include <vector>

#include "kernels/ragged/ragged.h"

namespace sluice::internal {

// Lists of values: one for each example, or, in a sequence, one for each step of each example.
struct FeatureLists {
  // Without the level of the examples if the op was given a scalar.
  absl::StatusOr<Sparse> ToSparse() const;
  // With a level for the steps only in a sequence.
  absl::StatusOr<Ragged> ToRagged() const;

  // With an unknown first size in `shape`, lists are padded with `fallback`. Otherwise that stands
  // for a missing list, and if it is empty the feature is required.
  absl::StatusOr<Tensor> ToDense(const PartialShape& shape, const Tensor& fallback) const;
  // Each step has `shape`. Short sequences are padded with zeros.
  absl::StatusOr<Tensor> ToDenseSteps(const Shape& shape) const;

  DType dtype;
  Dims batch;  // The shape of the op's input, which is a vector or a scalar.
  std::optional<RowSplits> steps = {};
  std::vector<Tensor> lists = {};  // One that is missing has no value.
};

}  // namespace sluice::internal
