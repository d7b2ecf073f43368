// Picking, placing and folding the rows of tensors of any dtype. Kernels on sparse and ragged
// tensors work out where each row goes, and leave the elements to these.
#pragma once

#include <cstdint>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include "sluice/kernel.h"

namespace sluice::internal {

using Places = std::vector<int64_t>;

// The elements of an integer tensor. They are a copy, so they stay as they were checked.
Places ToPlaces(const Tensor& integers);
// first, first + 1, ..., end - 1.
Places PlacesBetween(int64_t first, int64_t end);

// Row i of the result is row sources[i] of `x`, or zeros if that is negative.
absl::StatusOr<Tensor> TakeRows(const Tensor& x, absl::Span<const int64_t> sources);
// Row i of `x` goes to row targets[i] of `to`, unless that is negative. The rows of `to` have the
// size of those of `x`, whatever its shape.
void PutRows(const Tensor& x, absl::Span<const int64_t> targets, Tensor& to);

// Brings an axis to where a kernel wants it, or back.
absl::StatusOr<Tensor> WithAxesSwapped(const KernelContext& c, const Tensor& x, int a, int b);

// The elements of all parts, one after another. `shape` has as many.
absl::StatusOr<Tensor> JoinedAs(DType dtype, const Shape& shape, absl::Span<const Tensor> parts);
// The same as a vector.
absl::StatusOr<Tensor> Joined(DType dtype, absl::Span<const Tensor> parts);

enum class GroupFold : uint8_t { kSum, kMaximum };
// Element g of the result folds the elements of `x` whose group is g, and is zero if there are
// none. A negative group is skipped. An `x` of one element stands for all.
absl::StatusOr<Tensor> FoldByGroup(GroupFold fold, const Tensor& x,
                                   absl::Span<const int64_t> groups, const Shape& shape);

// A number for each element, which is equal where the elements are. Strings, and integers that
// int64 holds, also keep their order.
absl::StatusOr<Places> CodesOf(const Tensor& x);

}  // namespace sluice::internal
