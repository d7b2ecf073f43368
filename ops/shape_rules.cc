#include "ops/shape_rules.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "core/geometry/axes.h"
#include "core/geometry/broadcast.h"
#include "core/tensor/integers.h"

namespace sluice::internal {

absl::Status UnchangedShape(ShapeContext& c) { return c.set_output(0, c.input(0)); }
absl::Status ScalarShape(ShapeContext& c) { return c.set_output(0, {}); }
absl::Status DeclaredShape(ShapeContext& c) {
  return c.set_output(0, c.attr<PartialShape>("shape"));
}

absl::Status SameShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, CommonShape(c));
  return c.set_output(0, shape);
}

absl::StatusOr<PartialShape> CommonShape(const ShapeContext& c) {
  PartialShape shape = c.input(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(shape, InputLike(c, i, shape, "like " + c.input_name(0)));
  }
  return shape;
}

absl::Status ReductionShape(ShapeContext& c) {
  const PartialShape& input = c.input(0);
  const bool keep_dims = c.attr<bool>("keep_dims");
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> listed, IntegersInput(c, 1));
  if (!listed || !input.has_rank()) {
    return c.set_output(0, keep_dims ? UnknownLike(input) : PartialShape::Unknown());
  }
  SLUICE_ASSIGN_OR_RETURN(const AxisSet axes, NormalizeAxes(*listed, input.rank()));
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!axes[axis] || keep_dims) dims.push_back(axes[axis] ? 1 : input.dim(axis));
  }
  return c.set_output(0, PartialShape(std::move(dims)));
}

absl::StatusOr<PartialShape> InputLike(const ShapeContext& c, int index, const PartialShape& wanted,
                                       absl::string_view reason) {
  if (std::optional<PartialShape> merged = Merge(c.input(index), wanted)) return *std::move(merged);
  return InvalidArgument("%s has shape %s, but must have shape %s, %s", c.input_name(index),
                         c.input(index), wanted, reason);
}

absl::Status RequireScalar(const ShapeContext& c, int index) {
  return c.input(index, Rank::Exactly(0)).status();
}

absl::StatusOr<std::optional<int64_t>> IntegerInput(ShapeContext& c, int index) {
  if (!Compatible(ElementCount(c.input(index)), 1)) return RequireScalar(c, index);
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> values, IntegersInput(c, index));
  return values ? std::optional(values->front()) : std::nullopt;
}

absl::StatusOr<std::optional<Dims>> IntegersInput(ShapeContext& c, int index) {
  SLUICE_RETURN_IF_ERROR(c.input(index, Rank::AtMost(1)));
  const Tensor* value = c.input_value(index);
  return value != nullptr ? std::optional(ToDims(*value)) : std::nullopt;
}

absl::StatusOr<std::optional<Dims>> PerAxisInput(ShapeContext& c, int index,
                                                 const PartialShape& shape) {
  if (shape.has_rank() && !Compatible(ElementCount(c.input(index)), shape.rank())) {
    return InvalidArgument("%s has shape %s, but must have an entry for each axis of %s",
                           c.input_name(index), c.input(index), shape);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> values, IntegersInput(c, index));
  return shape.has_rank() ? values : std::nullopt;
}

absl::StatusOr<Dim> SizeInput(ShapeContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int64_t> size, IntegerInput(c, index));
  if (size && *size < 0) {
    return InvalidArgument("%s is %d, which is negative", c.input_name(index), *size);
  }
  return size.value_or(kUnknownDim);
}

absl::StatusOr<PartialShape> ShapeInput(ShapeContext& c, int index) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> dims, IntegersInput(c, index));
  if (!dims) return UnknownOfRank(ElementCount(c.input(index)));
  if (std::ranges::any_of(*dims, [](Dim dim) { return dim < 0; })) {
    return InvalidArgument("%s is %s, but a size cannot be negative", c.input_name(index),
                           Shape(*dims));
  }
  return PartialShape(*dims);
}

PartialShape UnknownOfRank(Dim rank) {
  if (rank < 0 || rank > kMaxRank) return PartialShape::Unknown();
  return PartialShape::OfRank(static_cast<int>(rank));
}

PartialShape UnknownLike(const PartialShape& shape) {
  return shape.has_rank() ? PartialShape::OfRank(shape.rank()) : shape;
}

PartialShape JoinShapes(const PartialShape& front, const PartialShape& back) {
  if (!front.has_rank() || !back.has_rank()) return PartialShape::Unknown();
  return PartialShape(JoinDims({front.dims(), back.dims()}));
}

PartialShape DropAxes(const PartialShape& shape, int count) {
  return shape.has_rank() ? PartialShape(SubDims(shape.dims(), count)) : shape;
}

PartialShape DropLastAxes(const PartialShape& shape, int count) {
  return shape.has_rank() ? PartialShape(SubDims(shape.dims(), 0, shape.rank() - count)) : shape;
}

absl::StatusOr<PartialShape> ShapeAfterPrefix(const ShapeContext& c, int data, int prefix) {
  const PartialShape& whole = c.input(data);
  const PartialShape& start = c.input(prefix);
  if (!whole.has_rank() || !start.has_rank()) return PartialShape::Unknown();
  if (!Merge(PartialShape(SubDims(whole.dims(), 0, start.rank())), start)) {
    return InvalidArgument("%s has shape %s, which must start with that of %s, %s",
                           c.input_name(data), whole, c.input_name(prefix), start);
  }
  return DropAxes(whole, start.rank());
}

absl::Status SetAllOutputs(ShapeContext& c, const PartialShape& shape) {
  for (int i = 0; i < c.num_outputs(); ++i) SLUICE_RETURN_IF_ERROR(c.set_output(i, shape));
  return absl::OkStatus();
}

}  // namespace sluice::internal
