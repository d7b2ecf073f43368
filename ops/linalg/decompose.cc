// Ops that split each matrix into factors, or apply a function to its eigenvalues.

#include "core/tensor/element_types.h"
#include "ops/linalg/matrix_rules.h"
#include "ops/linalg/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

// Sets an output to a stack like input 0, of these sizes.
absl::Status SetEach(ShapeContext& c, int index, const PartialShape& each) {
  return c.set_output(index, JoinShapes(DropLastAxes(c.input(0), 2), each));
}

// An unknown size is the least, so it stays unknown.
Dim ShorterSide(const PartialShape& matrices) {
  return std::min(matrices.dim(-2), matrices.dim(-1));
}

absl::Status QrShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, c.input(0, Rank::AtLeast(2)));
  const Dim inner = c.attr<bool>("full_matrices") ? a.dim(-2) : ShorterSide(a);
  SLUICE_RETURN_IF_ERROR(SetEach(c, 0, {a.dim(-2), inner}));
  return SetEach(c, 1, {inner, a.dim(-1)});
}

absl::Status SvdShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape a, c.input(0, Rank::AtLeast(2)));
  SLUICE_RETURN_IF_ERROR(SetAllOutputs(c, {0}));
  for (int i = 1; i < 3 && c.attr<bool>("compute_uv"); ++i) {
    const Dim side = a.dim(i - 3);
    SLUICE_RETURN_IF_ERROR(
        SetEach(c, i, {side, c.attr<bool>("full_matrices") ? side : ShorterSide(a)}));
  }
  return SetEach(c, 0, {ShorterSide(a)});
}

absl::Status EigenShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  SLUICE_RETURN_IF_ERROR(c.set_output(1, c.attr<bool>("compute_v") ? c.input(0) : PartialShape{0}));
  return SetEach(c, 0, {c.input(0).dim(-1)});
}

absl::Status StackedEigenShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  return SetEach(c, 0, {AddDims(c.input(0).dim(-1), 1), c.input(0).dim(-1)});
}

absl::Status LuShape(ShapeContext& c) {
  SLUICE_RETURN_IF_ERROR(SquareShape(c));
  return SetEach(c, 1, {c.input(0).dim(-1)});
}

Output DiagonalMatrix(const Output& diagonal) { return Apply("MatrixDiag", {diagonal}); }
Output DiagonalOf(const Output& matrices) { return Apply("MatrixDiagPart", {matrices}); }

// Element (i, j) over values[j] - values[i], and 0 where those are equal.
Output OverGaps(const Output& matrices, const Output& values) {
  return Apply("DivNoNan", {matrices, ExpandDims(values, -2) - ExpandDims(values, -1)});
}

// The first `count` columns, and the rest, of which there may be none.
std::vector<Output> SplitColumns(const Output& matrices, const Output& count) {
  return OutputsOf(AddOp("SplitV", {matrices, Pack({count, -1}), -1}, {{"num_split", 2}}), 2);
}

// The self-adjoint matrices that have this lower triangle, with the diagonal made real.
Output MirroredFromBelow(const Output& matrices) {
  const Output lower = Triangle(matrices, /*is_lower=*/true);
  return lower + Adjoint(lower) - DiagonalMatrix(WithoutImaginary(DiagonalOf(matrices)));
}

// Seeger and others, "Auto-differentiating linear algebra" (2017). A wide matrix is a square one,
// and then columns that are merely multiplied by the adjoint of q.
Gradients QrGradient(const GradientContext& c) {
  const PartialShape& shape = c.input(0).shape();
  if (c.attr<bool>("full_matrices") &&
      (shape.dim(-2) == kUnknownDim || shape.dim(-2) > shape.dim(-1))) {
    c.graph().Fail(Unimplemented(
        "a Qr of full_matrices has a gradient only if its input is known not to be tall"));
    return {};
  }
  const Output q = c.output(0);
  const Output size = SizeAlong(q, -1);
  const Output r = SplitColumns(c.output(1), size)[0];
  const std::vector<Output> dr = SplitColumns(c.upstream(1), size);
  const Output dq = c.upstream(0) + TimesAdjoint(SplitColumns(c.input(0), size)[1], dr[1]);
  const Output middle = MirroredFromBelow(TimesAdjoint(r, dr[0]) - AdjointTimes(dq, q));
  const Output by_square = Adjoint(Apply(
      "MatrixTriangularSolve", {r, Adjoint(dq + BatchMatMul(q, middle))}, {{"lower", false}}));
  return {Concat({by_square, BatchMatMul(q, dr[1])}, -1)};
}

// What the singular vectors of one side add to the gradient.
struct SingularSide {
  SingularSide(const Output& all, const Output& upstream, const Output& s) {
    const Output count = SizeAlong(s, -1);
    const std::vector<Output> parts = SplitColumns(all, count);
    const std::vector<Output> gradients = SplitColumns(upstream, count);
    vectors = parts[0];
    const Output along = AdjointTimes(vectors, gradients[0]);
    turn = along - Adjoint(along);
    outward = Apply("DivNoNan", {gradients[0] - BatchMatMul(vectors, along) -
                                     BatchMatMul(parts[1], AdjointTimes(gradients[1], vectors)),
                                 ExpandDims(s, -2)});
  }

  Output vectors;  // Those that have a value.
  Output turn;     // Among themselves.
  Output outward;  // Out of the space that they span.
};

// Townsend, "Differentiating the singular value decomposition" (2016), with the term for the phases
// of complex vectors from Wan and Zhang (2019).
Gradients SvdGradient(const GradientContext& c) {
  const Output by_values = DiagonalMatrix(WithoutImaginary(c.upstream(0)));
  if (!c.attr<bool>("compute_uv")) {
    const Operation svd = AddOp("Svd", {c.input(0)});
    return {TimesAdjoint(BatchMatMul(svd.output(1), by_values), svd.output(2))};
  }
  const Output s = c.output(0);
  const SingularSide left(c.output(1), c.upstream(1), s);
  const SingularSide right(c.output(2), c.upstream(2), s);
  const Output turns = (left.turn * ExpandDims(s, -2)) + (ExpandDims(s, -1) * right.turn);
  const Output phases = DiagonalMatrix(Apply("DivNoNan", {DiagonalOf(right.turn), s * -2}));
  const Output middle = by_values + OverGaps(turns, Square(s)) + phases;
  return {TimesAdjoint(BatchMatMul(left.vectors, middle) + left.outward, right.vectors) +
          TimesAdjoint(left.vectors, right.outward)};
}

// The node itself if it gives eigenvectors, and otherwise one that does.
Operation WithVectors(const GradientContext& c) {
  if (c.attr<bool>("compute_v")) return c.output().operation();
  Attrs attrs = DeclaredAttrs(c);
  attrs.Set("compute_v", true);
  return AddOp(c.output().operation().op(), {c.input(0)}, std::move(attrs));
}

// Only the lower triangle is read, so it gets the gradient of both.
Gradients HermitianEigenGradient(const GradientContext& c) {
  const Operation eigen = WithVectors(c);
  const Output v = eigen.output(1);
  Output middle = DiagonalMatrix(c.upstream(0));
  if (c.attr<bool>("compute_v"))
    middle = middle + OverGaps(AdjointTimes(v, c.upstream(1)), c.output(0));
  const Output whole = TimesAdjoint(BatchMatMul(v, middle), v);
  const Output both = Triangle(whole + Adjoint(whole), /*is_lower=*/true);
  return {both - DiagonalMatrix(DiagonalOf(both) / 2)};
}

// Boeddeker and others, "On the computation of complex-valued gradients" (2017).
Gradients EigenGradient(const GradientContext& c) {
  const Operation eigen = WithVectors(c);
  const Output v = eigen.output(1);
  Output middle = DiagonalMatrix(c.upstream(0));
  if (c.attr<bool>("compute_v")) {
    const Output along = AdjointTimes(v, c.upstream(1));
    // The vectors keep a length of 1.
    const Output stretch = AdjointTimes(v, v) * ExpandDims(WithoutImaginary(DiagonalOf(along)), -2);
    middle = middle + OverGaps(along - stretch, Conjugate(c.output(0)));
  }
  return {Cast(Apply("MatrixSolve", {v, TimesAdjoint(middle, v)}, {{"adjoint", true}}),
               c.input(0).dtype())};
}

// The function of [[a, e], [0, a]] has its derivative along e at the top right: Mathias, "A chain
// rule for matrix functions" (1996).
Gradients MatrixFunctionGradient(const GradientContext& c) {
  const Output a = Adjoint(c.input(0));
  const Output blocks = Concat({Concat({a, c.upstream()}, -1), Concat({ZerosLike(a), a}, -1)}, -2);
  return {Split(Split(Apply(c.output().operation().op(), {blocks}), 2, -2)[0], 2, -1)[1]};
}

}  // namespace

void RegisterDecompositionOps(OpRegistry& ops) {
  const std::string full = "full_matrices: bool = false";
  const std::string vectors = "compute_v: bool = true";
  // clang-format off
  AddMatrixOps(ops, {
      {"Qr",
       "Orthonormal columns q and an upper triangle r, whose product is the input.",
       {"input"}, {"q", "r"}, {full}, QrShape, QrGradient},
      {"Svd", "The singular values, the greatest first, and their vectors.",
       {"input"}, {"s", "u", "v"}, {"compute_uv: bool = true", full}, SvdShape, SvdGradient},
      {"Lu",
       "Two triangles in one matrix, whose product has the rows p of the input.",
       {"input"}, {"lu", "p: output_idx_type"}, {"output_idx_type: index = int32"}, LuShape},
      {"SelfAdjointEigV2",
       "The rising eigenvalues and the eigenvectors, from the lower triangle.",
       {"input"}, {"e", "v"}, {vectors}, EigenShape, HermitianEigenGradient},
      {"SelfAdjointEig", "SelfAdjointEigV2, with the values in a row above the vectors.",
       {"input"}, {"output"}, {}, StackedEigenShape, {}, "floating"},
      {"Eig", "The eigenvalues, and eigenvectors of length 1.",
       {"input"}, {"e: Tout", "v: Tout"}, {vectors, "Tout: complex"}, EigenShape, EigenGradient},
      {"MatrixSquareRoot", "The principal square root, or NaN if there is none.",
       {"input"}, {"output"}, {}, SquareShape, MatrixFunctionGradient},
      {"MatrixLogarithm", "The principal logarithm of each matrix.",
       {"input"}, {"output"}, {}, SquareShape, MatrixFunctionGradient, "complex"},
  });
  // clang-format on
}

}  // namespace sluice::internal
