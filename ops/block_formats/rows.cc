// Ops on tables whose rows are stored as narrow floats, or as the bytes of a block format.

#include "ops/block_formats/registration.h"
#include "ops/nn/fused_product.h"
#include "ops/op_kit.h"
#include "storage/blocks/format.h"

namespace sluice::internal {
namespace {

// `shape`, whose last axis is whole blocks of `from` elements, with `to` for each of them.
absl::StatusOr<PartialShape> Reblocked(const PartialShape& shape, const BlockFormat& format,
                                       int from, int to, const char* elements) {
  const Dim width = shape.dim(-1);
  if (width != kUnknownDim && width % from != 0) {
    return InvalidArgument("a row of %d %s is not whole blocks of %s, which have %d", width,
                           elements, format.name, from);
  }
  return JoinShapes(DropLastAxes(shape, 1),
                    {width == kUnknownDim ? kUnknownDim : MultiplyDims(width / from, to)});
}

// The shape of the values that input 0 stores.
absl::StatusOr<PartialShape> DecodedShape(const ShapeContext& c, Rank rank) {
  SLUICE_ASSIGN_OR_RETURN(PartialShape stored, c.input(0, rank));
  const auto name = c.attr<std::string>("format");
  if (const auto dtype = c.attrs().get<DType>("T", DType::kUInt8); dtype != DType::kUInt8) {
    if (name.empty()) return stored;
    return InvalidArgument("it has a format, so its table must be uint8, not %s", dtype);
  }
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(name));
  return Reblocked(stored, format, format.bytes, format.values, "bytes");
}

absl::Status BlockDequantizeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape values, DecodedShape(c, Rank::AtLeast(1)));
  return c.set_output(0, values);
}

absl::Status BlockQuantizeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(c.attr<std::string>("format")));
  SLUICE_ASSIGN_OR_RETURN(PartialShape shape, c.input(0, Rank::AtLeast(1)));
  SLUICE_ASSIGN_OR_RETURN(shape, Reblocked(shape, format, format.values, format.bytes, "values"));
  return c.set_output(0, shape);
}

absl::StatusOr<PartialShape> BlockProductShape(const ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const BlockFormat format, FindBlockFormat(c.attr<std::string>("format")));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, c.input(0, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(PartialShape b, c.input(1, Rank::Exactly(2)));
  SLUICE_ASSIGN_OR_RETURN(b, Reblocked(b, format, format.bytes, format.values, "bytes"));
  const Dim padding = b.dim(1) - a.dim(1);
  if (a.dim(1) != kUnknownDim && b.dim(1) != kUnknownDim &&
      (padding < 0 || padding >= format.values)) {
    return InvalidArgument("a %s has %d columns, but the rows of b hold %d values in %s", a,
                           a.dim(1), b.dim(1), format.name);
  }
  return PartialShape{a.dim(0), b.dim(0)};
}

absl::Status BlockMatMulShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape product, BlockProductShape(c));
  return c.set_output(0, product);
}

Gradients BlockMatMulGradient(const GradientContext& c) {
  const Output weights =
      Apply("BlockDequantize", {c.input(1)}, {{"format", c.attr<std::string>("format")}});
  const Output padded = MatMul(c.upstream(), weights);
  return {Apply("Slice", {padded, ZerosLike(ShapeOf(padded)), ShapeOf(c.input(0))})};
}

absl::Status GetRowsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape table, DecodedShape(c, Rank::Exactly(3)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape indices,
                          InputLike(c, 1, {table.dim(0), kUnknownDim}, "a list for each table"));
  return c.set_output(0, {indices.dim(0), indices.dim(1), table.dim(2)});
}

Gradients GetRowsGradient(const GradientContext& c) {
  if (!IsFloating(c.input(0).dtype())) return {};
  const Output sums = GradientOfMove(c.input(0), c.upstream(), [&](const Output& table) {
    return Apply("GatherV2", {table, c.input(1), 1}, {{"batch_dims", 1}});
  });
  return {Cast(sums, c.input(0).dtype())};
}

absl::Status SetRowsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape table, DecodedShape(c, Rank::Exactly(4)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape indices, c.input(2, Rank::Exactly(3)));
  SLUICE_ASSIGN_OR_RETURN(
      const PartialShape rows,
      InputLike(c, 1, {table.dim(0), table.dim(1), indices.dim(2), table.dim(3)},
                "to fit the table and the indices"));
  for (const int axis : {0, 1}) {
    const Dim lists = indices.dim(axis);
    if (lists == kUnknownDim || rows.dim(axis) <= 0) continue;
    if (lists == 0 || rows.dim(axis) % lists != 0) {
      return InvalidArgument("indices has shape %s, whose first two sizes must divide those of %s",
                             indices, rows);
    }
  }
  return UnchangedShape(c);
}

Gradients SetRowsGradient(const GradientContext& c) {
  if (!IsFloating(c.input(0).dtype())) return {};
  const Output rows = c.input(1);
  const Output indices = c.input(2);
  const Output multiples = FloorDiv(Slice(ShapeOf(rows), {0}, {3}), Maximum(ShapeOf(indices), 1));
  const Output picked = Apply("GatherV2", {c.upstream(), Tile(indices, Maximum(multiples, 1)), 2},
                              {{"batch_dims", 2}});
  return {Apply("SetRows", {c.upstream(), ZerosLike(rows), indices}), Cast(picked, DType::kFloat)};
}

}  // namespace

void RegisterBlockFormatOps(OpRegistry& ops) {
  constexpr const char* kStoredTypes = "T: {float, half, bfloat16, uint8}";
  ops.Add({
      .name = "BlockDequantize",
      .summary = "The values of the blocks along the last axis.",
      .inputs = {"x: uint8"},
      .outputs = {"y: float"},
      .attrs = {"format: string"},
      .shape = BlockDequantizeShape,
  });
  ops.Add({
      .name = "BlockQuantize",
      .summary = "Encodes the last axis as blocks of a format, such as q8_0.",
      .inputs = {"x: T"},
      .outputs = {"y: uint8"},
      .attrs = {"T: {float, half, bfloat16}", "format: string"},
      .shape = BlockQuantizeShape,
  });
  OpSpec product = {
      .name = "BlockMatMul",
      .summary = "a times the transpose of b, whose rows are padded to whole blocks of a format.",
      .inputs = {"a: T", "b: uint8"},
      .outputs = {"product: T"},
      .attrs = {"T: {float}", "format: string"},
      .shape = BlockMatMulShape,
      .gradient = BlockMatMulGradient,
      .cost =
          [](CostContext& c) {
            return Cost{.multiply_adds = c.Count(c.output(0)) * c.Count(c.input(0).dim(1))};
          },
  };
  ops.Add(product);
  ops.Add(FusedFormOf(std::move(product), BlockProductShape, "{float}"));
  ops.Add({
      .name = "GetRows",
      .summary = "Decodes the rows of [tables, rows, width] that [tables, count] names.",
      .inputs = {"table: T", "indices: Tindices"},
      .outputs = {"y: float"},
      .attrs = {kStoredTypes, "Tindices: index = int32", "format: string = ''"},
      .shape = GetRowsShape,
      .gradient = GetRowsGradient,
      .cost = LookupCost,
  });
  ops.Add({
      .name = "SetRows",
      .summary = "Tables [A, B, rows, width] with some rows encoded anew; the index lists repeat.",
      .inputs = {"table: T", "rows: float", "indices: Tindices"},
      .outputs = {"y: T"},
      .attrs = {kStoredTypes, "Tindices: index = int64", "format: string = ''"},
      .shape = SetRowsShape,
      .gradient = SetRowsGradient,
      .cost = MovingCost,
  });
}

}  // namespace sluice::internal
