// Shape functions, and parts of them, that many ops share.
#pragma once

#include <cstdint>
#include <optional>

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include "sluice/op.h"

namespace sluice::internal {

absl::Status UnchangedShape(ShapeContext& c);  // That of input 0.
absl::Status ScalarShape(ShapeContext& c);
absl::Status DeclaredShape(ShapeContext& c);   // The attr "shape".
absl::Status SameShape(ShapeContext& c);       // Which all inputs must have.
absl::Status ReductionShape(ShapeContext& c);  // Of input 0, along the axes in input 1.

// Input `index`, which must fit `wanted`, with what `wanted` adds. `reason` ends the message.
absl::StatusOr<PartialShape> InputLike(const ShapeContext& c, int index, const PartialShape& wanted,
                                       absl::string_view reason);
absl::StatusOr<PartialShape> CommonShape(const ShapeContext& c);  // Of all inputs.
absl::Status RequireScalar(const ShapeContext& c, int index);

// The values of small integer inputs, or nothing while they are not known. Old graphs mix up
// scalars and vectors of one element, so both are taken.
absl::StatusOr<std::optional<int64_t>> IntegerInput(ShapeContext& c, int index);
absl::StatusOr<std::optional<Dims>> IntegersInput(ShapeContext& c, int index);
// The same for an input that has an entry for each axis of `shape`.
absl::StatusOr<std::optional<Dims>> PerAxisInput(ShapeContext& c, int index,
                                                 const PartialShape& shape);
// The same for a count, which cannot be negative, and is kUnknownDim while it is not known.
absl::StatusOr<Dim> SizeInput(ShapeContext& c, int index);
// The shape that an input's value spells out.
absl::StatusOr<PartialShape> ShapeInput(ShapeContext& c, int index);

// Unknown sizes along `rank` axes; nothing at all if `rank` is unknown or impossible.
PartialShape UnknownOfRank(Dim rank);
// `shape` with the same rank, but no sizes.
PartialShape UnknownLike(const PartialShape& shape);
// The axes of `front`, then those of `back`.
PartialShape JoinShapes(const PartialShape& front, const PartialShape& back);
// `shape` without its first `count` axes, which it has if its rank is known.
PartialShape DropAxes(const PartialShape& shape, int count);
// `shape` without its last `count` axes, likewise.
PartialShape DropLastAxes(const PartialShape& shape, int count);
// What is left of input `data` once it has been checked to start with the shape of input `prefix`.
absl::StatusOr<PartialShape> ShapeAfterPrefix(const ShapeContext& c, int data, int prefix);

absl::Status SetAllOutputs(ShapeContext& c, const PartialShape& shape);

}  // namespace sluice::internal
