// Applying a binary loop to whole tensors, or to rows picked by index.
#pragma once

#include "kernels/indices.h"
#include "kernels/loops/loop_types.h"
#include "sluice/kernel.h"

namespace sluice::internal {

// The loop of a binary op, for updating elements in place. With no `binary_op`, its result is the
// second operand. Bools add as they do in NumPy, by "or".
BinaryLoop UpdatingLoop(const char* binary_op, DType dtype);

// The complex conjugate, which for a real tensor is the tensor itself.
absl::StatusOr<Tensor> Conjugated(Tensor x);

absl::Status CheckSecondOperand(const BinaryLoop& loop, const Tensor& y);

// z = loop(x, y), with x and y broadcast to z's shape.
void Combine(const KernelContext& c, const BinaryLoop& loop, const Tensor& x, const Tensor& y,
             Tensor& z);

// For each i in turn, table[rows[i]] = loop(table[rows[i]], updates[i]). A scalar `updates` stands
// for every element, and negative rows are skipped.
void CombineRows(const KernelContext& c, const BinaryLoop& loop, void* table, int64_t row_size,
                 const Indices& rows, const Tensor& updates);

}  // namespace sluice::internal
