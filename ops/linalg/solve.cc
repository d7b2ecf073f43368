// Ops that factor, invert or solve with the matrices in the last two axes.

#include "ops/linalg/matrix_rules.h"
#include "ops/linalg/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status DeterminantShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  return SetAllOutputs(c, DropLastAxes(c.input(0), 2));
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

absl::Status LeastSquaresShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape rhs, RightHandSide(c, 1, c.input(0).dim(-2)));
  SLUICE_RETURN_IF_ERROR(RequireScalar(c, 2));
  return c.set_output(0, JoinShapes(DropLastAxes(rhs, 2), {c.input(0).dim(-1), rhs.dim(-1)}));
}

absl::Status CrossProductShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape shape, CommonShape(c));
  if (shape == PartialShape() || !Compatible(shape.dim(-1), 3)) {
    return InvalidArgument("a has shape %s, but its last size must be 3", shape);
  }
  return c.set_output(0, shape);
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

// The gradient of the input, from that of the logarithm of its determinant.
Output ThroughLogDeterminant(const GradientContext& c, const Output& by_log) {
  return ExpandDims(ExpandDims(by_log, -1), -1) *
         Apply("MatrixInverse", {c.input(0)}, {{"adjoint", true}});
}

Gradients DeterminantGradient(const GradientContext& c) {
  return {ThroughLogDeterminant(c, c.upstream() * Conjugate(c.output()))};
}

// The sign has the imaginary part of that logarithm as its angle.
Gradients LogDeterminantGradient(const GradientContext& c) {
  const Output by_sign = c.upstream(0) * Conjugate(c.output(0));
  return {ThroughLogDeterminant(
      c, WithoutImaginary(c.upstream(1)) + (by_sign - WithoutImaginary(by_sign)))};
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

// For matrices of full rank, through the normal equations of whichever side is shorter.
Gradients LeastSquaresGradient(const GradientContext& c) {
  const Output a = c.input(0);
  const Output x = c.output();
  const Output dx = c.upstream();
  const Output by_rhs = Apply("MatrixSolveLs", {Adjoint(a), dx, c.input(2)}, DeclaredAttrs(c));
  const Output penalty = Cast(c.input(2), a.dtype()) * (c.attr<bool>("fast") ? 1 : 0);
  const auto solve = [&](const Output& gram, const Output& rhs) {
    const Output diagonal = Apply("MatrixDiagPart", {gram}) + penalty;
    return Apply("MatrixSolve", {Apply("MatrixSetDiag", {gram, diagonal}), rhs});
  };
  const Output by_residual = If(
      Less(SizeAlong(a, -2), SizeAlong(a, -1)),
      [&] {
        return TimesAdjoint(solve(TimesAdjoint(a, a), c.input(1)), dx - AdjointTimes(a, by_rhs));
      },
      [&] { return TimesAdjoint(c.input(1) - BatchMatMul(a, x), solve(AdjointTimes(a, a), dx)); });
  return {by_residual - TimesAdjoint(by_rhs, x), by_rhs};
}

Gradients CrossProductGradient(const GradientContext& c) {
  return {Apply("Cross", {c.input(1), c.upstream()}), Apply("Cross", {c.upstream(), c.input(0)})};
}

}  // namespace

void RegisterSolveOps(OpRegistry& ops) {
  const std::string adjoint = "adjoint: bool = false";
  // clang-format off
  AddMatrixOps(ops, {
      {"Cholesky",
       "The lower triangle L with L * adjoint(L) = input, or NaN if there is none.",
       {"input"}, {"output"}, {}, SquareShape, CholeskyGradient},
      {"MatrixDeterminant", "The determinant of each matrix.",
       {"input"}, {"output"}, {}, DeterminantShape, DeterminantGradient},
      {"LogMatrixDeterminant", "The sign of each determinant, and the logarithm of its magnitude.",
       {"input"}, {"sign", "log_abs_determinant"}, {}, DeterminantShape, LogDeterminantGradient},
      {"MatrixInverse", "The inverse of each matrix, or of its adjoint.",
       {"input"}, {"output"}, {adjoint}, SquareShape, InverseGradient},
      {"MatrixSolve", "The x with matrix * x = rhs, or with the adjoint of the matrix.",
       {"matrix", "rhs"}, {"output"}, {adjoint}, SolveShape, SolveGradient},
      {"MatrixTriangularSolve",
       "MatrixSolve with one triangle of the matrix, and the other axes broadcast.",
       {"matrix", "rhs"}, {"output"}, {"lower: bool = true", adjoint}, BroadcastSolveShape, SolveGradient},
      {"MatrixSolveLs",
       "The shortest x that brings matrix * x closest to rhs, with a penalty if fast.",
       {"matrix", "rhs", "l2_regularizer: double"}, {"output"}, {"fast: bool = true"},
       LeastSquaresShape, LeastSquaresGradient},
      {"Cross", "The cross product of the vectors along the last axis.",
       {"a", "b"}, {"product"}, {}, CrossProductShape, CrossProductGradient, "numeric"},
  });
  // clang-format on
}

}  // namespace sluice::internal
