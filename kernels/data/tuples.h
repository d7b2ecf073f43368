// The elements of datasets and queues, each of which is a few tensors.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "core/state/archive.h"
#include "sluice/kernel.h"

namespace sluice::internal {

using Tuple = std::vector<Tensor>;

// The inputs from `first` on, which the caller may keep after the run.
absl::StatusOr<Tuple> KeptInputs(KernelContext& c, int first = 0);
// Fails unless the tuple has these dtypes and, if there are any, these shapes.
absl::Status CheckTuple(const Tuple& tuple, absl::Span<const DType> dtypes,
                        absl::Span<const PartialShape> shapes);
// Checks it against the node's outputs, whose shapes are in the attr `output_shapes`, if at all.
absl::Status SetOutputs(KernelContext& c, Tuple tuple);

// The size along the first axis, which all tensors of a batch must share.
absl::StatusOr<int64_t> BatchSizeOf(const Tuple& batch);
absl::StatusOr<Tuple> RowOfBatch(const Tuple& batch, int64_t row);

// How one tensor of each tuple is brought to a common shape.
struct Padding {
  Dims sizes;    // An unknown one is the largest in the batch.
  Tensor value;  // A scalar. Without one, it is zero.
};
// Stacks at least one tuple along a new first axis, and may move strings out of them. Unless there
// is a padding for each tensor, shapes must be equal.
absl::StatusOr<Tuple> StackTuples(absl::Span<Tuple> tuples,
                                  absl::Span<const Padding> paddings = {});

// Of variants, only sparse and ragged tensors and windows can be saved.
void Keep(Archive& archive, Tensor& tensor);

}  // namespace sluice::internal
