// Ops on sparse tensors, each given as coordinates [entries, rank], values [entries] and a shape.

#include "ops/op_kit.h"
#include "ops/sparse/registration.h"
#include "ops/sparse/sparse_rules.h"

namespace sluice::internal {
namespace {

// `indices` is the shape of the first output.
absl::Status SetFilledOutputs(ShapeContext& c, const PartialShape& indices, Dim rows, Dim entries) {
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 3));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {kUnknownDim}));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, indices));
  SLUICE_RETURN_IF_ERROR(c.set_output(2, {rows}));
  return c.set_output(3, {entries});
}

absl::Status FillEmptyRowsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize size, SparseInput(c, 0, /*least_rank=*/1));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape dense, ShapeInput(c, 2));
  return SetFilledOutputs(c, {kUnknownDim, size.rank}, dense.dim(0), size.entries);
}

absl::Status FillEmptyRaggedRowsShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape ids, c.input(0, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(InputLike(c, 1, ids, "a value for each of value_rowids"));
  SLUICE_ASSIGN_OR_RETURN(const Dim rows, SizeInput(c, 2));
  return SetFilledOutputs(c, {kUnknownDim}, rows, ids.dim(0));
}

absl::Status FillEmptyRowsGradShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape places, c.input(0, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(c.input(1, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, places));
  return c.set_output(1, {});
}

Gradients FillEmptyRowsGradient(const GradientContext& c) {
  const Output dy = c.upstream(1);
  const Output by_values = Gather(dy, c.output(3));
  return {{}, by_values, {}, Sum(dy) - Sum(by_values)};
}

absl::Status ReorderShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const SparseSize size, SparseInput(c));
  return SetSparseOutput(c, size);
}

Gradients ReorderGradient(const GradientContext& c) {
  return {{}, GradientOfMove(c.input(1), c.upstream(1), [&](const Output& values) {
            return AddOp("SparseReorder", {c.input(0), values, c.input(2)}).output(1);
          })};
}

absl::Status SparseReshapeShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, c.input(1, Rank::Exactly(1)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape entries, InputLike(c, 0, {kUnknownDim, shape.dim(0)},
                                                                "a coordinate for each axis"));
  SLUICE_RETURN_IF_ERROR(ShapeInput(c, 1));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape new_shape, c.input(2, Rank::Exactly(1)));
  SLUICE_RETURN_IF_ERROR(c.set_output(0, {entries.dim(0), new_shape.dim(0)}));
  return c.set_output(1, new_shape);
}

absl::Status SparseProductShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(InputLike(c, 2, {2}, "the shape of a matrix"));
  SLUICE_RETURN_IF_ERROR(SparseInput(c));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, ShapeInput(c, 2));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape b, c.input(3, Rank::Exactly(2)));
  const int a_rows = c.attr<bool>("adjoint_a") ? 1 : 0;
  const int b_rows = c.attr<bool>("adjoint_b") ? 1 : 0;
  if (!Compatible(a.dim(1 - a_rows), b.dim(b_rows))) {
    return InvalidArgument("a %s is used with %d columns, but b %s with %d rows", a,
                           a.dim(1 - a_rows), b, b.dim(b_rows));
  }
  return c.set_output(0, {a.dim(a_rows), b.dim(1 - b_rows)});
}

Gradients SparseProductGradient(const GradientContext& c) {
  const bool adjoint_a = c.attr<bool>("adjoint_a");
  const bool adjoint_b = c.attr<bool>("adjoint_b");
  const Output dy = c.upstream();
  Gradients gradients(4);
  if (c.needs(1)) {
    const std::vector<Output> places = Unpack(c.input(0), 2, /*axis=*/1);
    const Output b = adjoint_b ? Adjoint(c.input(3)) : c.input(3);
    const Output by_entries = Sum(
        Gather(dy, places[adjoint_a ? 1 : 0]) * Conjugate(Gather(b, places[adjoint_a ? 0 : 1])), 1);
    gradients[1] = adjoint_a ? Conjugate(by_entries) : by_entries;
  }
  if (c.needs(3)) {
    const Output by_b = Apply("SparseTensorDenseMatMul", {c.input(0), c.input(1), c.input(2), dy},
                              {{"adjoint_a", !adjoint_a}});
    gradients[3] = adjoint_b ? Adjoint(by_b) : by_b;
  }
  return gradients;
}

// Each stored value meets one row of b.
Cost SparseProductCost(CostContext& c) {
  return {.multiply_adds = c.Count(c.input(1)) * c.Count(c.output(0).dim(1))};
}

}  // namespace

void RegisterSparseTensorOps(OpRegistry& ops) {
  ops.Add({
      .name = "SparseFillEmptyRows",
      .summary = "Groups the entries by row, and gives each empty row one with a default value.",
      .inputs = {"indices: int64", "values: T", "dense_shape: int64", "default_value: T"},
      .outputs = {"output_indices: int64", "output_values: T", "empty_row_indicator: bool",
                  "reverse_index_map: int64"},
      .attrs = {"T: type"},
      .shape = FillEmptyRowsShape,
      .gradient = FillEmptyRowsGradient,
      .on_host = {"dense_shape"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "RaggedFillEmptyRows",
      .summary = "SparseFillEmptyRows for values that each have the number of their row.",
      .inputs = {"value_rowids: int64", "values: T", "nrows: int64", "default_value: T"},
      .outputs = {"output_value_rowids: int64", "output_values: T", "empty_row_indicator: bool",
                  "reverse_index_map: int64"},
      .attrs = {"T: type"},
      .shape = FillEmptyRaggedRowsShape,
      .gradient = FillEmptyRowsGradient,
      .on_host = {"nrows"},
      .cost = MovingCost,
  });
  for (const std::string op : {"SparseFillEmptyRows", "RaggedFillEmptyRows"}) {
    ops.Add({
        .name = op + "Grad",
        .summary = "The gradients of the values and the default of " + op + ".",
        .inputs = {"reverse_index_map: int64", "grad_values: T"},
        .outputs = {"d_values: T", "d_default_value: T"},
        .attrs = {"T: {numeric, complex}"},
        .shape = FillEmptyRowsGradShape,
    });
  }
  ops.Add({
      .name = "SparseReorder",
      .summary = "Sorts the entries into row-major order.",
      .inputs = {"input_indices: int64", "input_values: T", "input_shape: int64"},
      .outputs = {"output_indices: int64", "output_values: T"},
      .attrs = {"T: type"},
      .shape = ReorderShape,
      .gradient = ReorderGradient,
      .on_host = {"input_shape"},
      .cost = MovingCost,
  });
  ops.Add({
      .name = "SparseReshape",
      .summary = "The coordinates of the entries under another shape, one size of which may be -1.",
      .inputs = {"input_indices: int64", "input_shape: int64", "new_shape: int64"},
      .outputs = {"output_indices: int64", "output_shape: int64"},
      .shape = SparseReshapeShape,
      .on_host = {"input_shape", "new_shape", "output_shape"},
  });
  ops.Add({
      .name = "SparseTensorDenseMatMul",
      .summary = "The product of a sparse matrix and a dense one, or of their adjoints.",
      .inputs = {"a_indices: Tindices", "a_values: T", "a_shape: int64", "b: T"},
      .outputs = {"product: T"},
      .attrs = {"T: {numeric, complex}", "Tindices: index = int64", "adjoint_a: bool = false",
                "adjoint_b: bool = false"},
      .shape = SparseProductShape,
      .gradient = SparseProductGradient,
      .on_host = {"a_shape"},
      .cost = SparseProductCost,
  });
}

}  // namespace sluice::internal
