// Ops that factor, invert or solve with the square matrices in the last two axes.

#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status SquareShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape input, c.input(0, Rank::AtLeast(2)));
  if (Compatible(input.dim(-2), input.dim(-1))) return UnchangedShape(c);
  return InvalidArgument("%s has shape %s, but its matrices must be square", c.input_name(0),
                         input);
}

absl::Status DeterminantShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  return c.set_output(0, DropLastAxes(c.input(0), 2));
}

absl::Status BroadcastSolveShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  const PartialShape& matrix = c.input(0);
  SLUICE_ASSIGN_OR_RETURN(const PartialShape rhs, c.input(1, Rank::AtLeast(2)));
  if (!Compatible(matrix.dim(-1), rhs.dim(-2))) {
    return InvalidArgument("matrix %s and rhs %s must have equally many rows", matrix, rhs);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch,
                          BroadcastShapes(DropLastAxes(matrix, 2), DropLastAxes(rhs, 2)));
  return c.set_output(0, JoinShapes(batch, {rhs.dim(-2), rhs.dim(-1)}));
}

absl::Status SolveShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(BroadcastSolveShape(c));
  if (Merge(DropLastAxes(c.input(0), 2), DropLastAxes(c.input(1), 2))) return absl::OkStatus();
  return InvalidArgument("matrix %s and rhs %s differ before their last two axes", c.input(0),
                         c.input(1));
}

Output Triangle(const Output& matrices, bool is_lower) {
  return Apply("MatrixBandPart", {matrices, is_lower ? -1 : 0, is_lower ? 0 : -1});
}

// Murray, "Differentiation of the Cholesky decomposition" (2016). As in TensorFlow, the input is
// taken to be symmetric, so its two triangles share the gradient.
Gradients CholeskyGradient(const GradientContext& c) {
  const Output factor = c.output();
  const auto solve = [&](const Output& rhs) {
    return Apply("MatrixTriangularSolve", {factor, rhs}, {{"adjoint", true}});
  };
  const Output product = BatchMatMul(factor, c.upstream(), {.transpose_a = true});
  const Output middle =
      Triangle(product, /*is_lower=*/true) - Apply("MatrixBandPart", {product, 0, 0}) / 2;
  const Output one_sided = solve(Adjoint(solve(middle)));
  return {(one_sided + Adjoint(one_sided)) / 2};
}

Gradients DeterminantGradient(const GradientContext& c) {
  const Output scale = ExpandDims(ExpandDims(c.upstream() * Conjugate(c.output()), -1), -1);
  return {scale * Apply("MatrixInverse", {c.input(0)}, {{"adjoint", true}})};
}

Gradients InverseGradient(const GradientContext& c) {
  const bool adjoint = c.attr<bool>("adjoint");
  const Output right = BatchMatMul(c.upstream(), c.output(), {adjoint, !adjoint});
  return {-BatchMatMul(c.output(), right, {.transpose_a = !adjoint})};
}

Gradients SolveGradient(const GradientContext& c) {
  const bool adjoint = c.attr<bool>("adjoint");
  Attrs opposite = DeclaredAttrs(c);
  opposite.Set("adjoint", !adjoint);
  const Output by_rhs = Apply(c.output().operation().op(), {c.input(0), c.upstream()}, opposite);
  const auto by_matrix = [&] {
    const Output whole = -(adjoint ? BatchMatMul(c.output(), by_rhs, {.transpose_b = true})
                                   : BatchMatMul(by_rhs, c.output(), {.transpose_b = true}));
    const bool* is_lower = c.attrs().get_if<bool>("lower");
    return is_lower != nullptr ? Triangle(whole, *is_lower) : whole;
  };
  return {Unbroadcast(c, 0, by_matrix), SumToShapeOf(by_rhs, c.input(1))};
}

}  // namespace

void RegisterSolveOps(OpRegistry& ops) {
  ops.Add({
      .name = "Cholesky",
      .summary = "The lower triangle L with L * adjoint(L) = input, or NaN if there is none.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, complex}"},
      .shape = SquareShape,
      .gradient = CholeskyGradient,
  });
  ops.Add({
      .name = "MatrixDeterminant",
      .summary = "The determinant of each matrix.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, complex}"},
      .shape = DeterminantShape,
      .gradient = DeterminantGradient,
  });
  ops.Add({
      .name = "MatrixInverse",
      .summary = "The inverse of each matrix, or of its adjoint.",
      .inputs = {"input: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, complex}", "adjoint: bool = false"},
      .shape = SquareShape,
      .gradient = InverseGradient,
  });
  ops.Add({
      .name = "MatrixSolve",
      .summary = "The x with matrix * x = rhs, or with the adjoint of the matrix.",
      .inputs = {"matrix: T", "rhs: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, complex}", "adjoint: bool = false"},
      .shape = SolveShape,
      .gradient = SolveGradient,
  });
  ops.Add({
      .name = "MatrixTriangularSolve",
      .summary = "MatrixSolve with one triangle of the matrix, and the other axes broadcast.",
      .inputs = {"matrix: T", "rhs: T"},
      .outputs = {"output: T"},
      .attrs = {"T: {floating, complex}", "lower: bool = true", "adjoint: bool = false"},
      .shape = BroadcastSolveShape,
      .gradient = SolveGradient,
  });
}

}  // namespace sluice::internal
