// Ops that sum, overwrite or compare whole stretches of a tensor.

#include <absl/strings/str_join.h>

#include "ops/array/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status RepeatBackShape(ShapeContext& c) {
  const auto multiples = c.attr<std::vector<int64_t>>("multiples");
  const int rank = static_cast<int>(multiples.size());
  SLUICE_ASSIGN_OR_RETURN(const PartialShape x, c.input(0, Rank::Exactly(rank)));
  Dims tile;
  for (int axis = 0; axis < rank; ++axis) {
    const Dim size = x.dim(axis);
    if (multiples[axis] < 1 || (size != kUnknownDim && size % multiples[axis] != 0)) {
      return InvalidArgument("multiples is [%s], but must divide the sizes of %s",
                             absl::StrJoin(multiples, ","), x);
    }
    tile.push_back(size == kUnknownDim ? kUnknownDim : size / multiples[axis]);
  }
  return c.set_output(0, PartialShape(std::move(tile)));
}

Gradients RepeatBackGradient(const GradientContext& c) {
  return {Tile(c.upstream(), Tensor::Vector<int64_t>(c.attr<std::vector<int64_t>>("multiples")))};
}

absl::Status SetRangeShape(ShapeContext& c) {
  const Dim size = ElementCount(c.input(0));
  const Dim count = ElementCount(c.input(1));
  const auto offset = c.attr<int64_t>("offset");
  if (size != kUnknownDim && count != kUnknownDim && offset > size - count) {
    return InvalidArgument("update has %d elements, which from offset %d on do not fit in x's %d",
                           count, offset, size);
  }
  return UnchangedShape(c);
}

Gradients SetRangeGradient(const GradientContext& c) {
  const Output update = c.input(1);
  const Output range =
      Slice(Reshape(c.upstream(), {-1}), {c.attr<int64_t>("offset")}, Reshape(SizeOf(update), {1}));
  return {Apply("SetRange", {c.upstream(), ZerosLike(update)}, DeclaredAttrs(c)),
          Reshape(range, ShapeOf(update))};
}

absl::Status CountEqualShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(CommonShape(c));
  return ScalarShape(c);
}

}  // namespace

void RegisterRangeOps(OpRegistry& ops) {
  ops.Add({
      .name = "RepeatBack",
      .summary = "Sums the tiles that Tile with these multiples would make.",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: numeric", "multiples: list(int)"},
      .shape = RepeatBackShape,
      .gradient = RepeatBackGradient,
  });
  ops.Add({
      .name = "SetRange",
      .summary = "x with update's elements from an offset on, both taken as flat lists.",
      .inputs = {"x: T", "update: T"},
      .outputs = {"y: T"},
      .attrs = {"T: numeric", "offset: int >= 0 = 0"},
      .shape = SetRangeShape,
      .gradient = SetRangeGradient,
      .cost = MovingCost,
  });
  ops.Add({
      .name = "CountEqual",
      .summary = "In how many places two tensors are equal.",
      .inputs = {"a: T", "b: T"},
      .outputs = {"count: int64"},
      .attrs = {"T: index"},
      .shape = CountEqualShape,
  });
}

}  // namespace sluice::internal
