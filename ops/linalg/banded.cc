// Ops on matrices that are given by their diagonals, the highest first. Column i of those has the
// elements of row i.

#include "ops/linalg/matrix_rules.h"
#include "ops/linalg/registration.h"
#include "ops/op_kit.h"

namespace sluice::internal {
namespace {

absl::Status BandedSolveShape(ShapeContext& c) {
  SLUICE_ASSIGN_OR_RETURN(const PartialShape bands, c.input(0, Rank::AtLeast(2)));
  SLUICE_ASSIGN_OR_RETURN(const PartialShape rhs, c.input(1, Rank::AtLeast(2)));
  if (bands.dim(-2) == 0 || (bands.dim(-1) != kUnknownDim && bands.dim(-2) > bands.dim(-1))) {
    return InvalidArgument("matrix has shape %s, but must have from 1 band to one for each row",
                           bands);
  }
  if (!Compatible(bands.dim(-1), rhs.dim(-2))) {
    return InvalidArgument("matrix %s must have a column for each row of rhs %s", bands, rhs);
  }
  SLUICE_ASSIGN_OR_RETURN(const PartialShape batch,
                          BroadcastShapes(DropLastAxes(bands, 2), DropLastAxes(rhs, 2)));
  return c.set_output(0, JoinShapes(batch, {rhs.dim(-2), rhs.dim(-1)}));
}

// The inputs before the last have `count` diagonals each.
absl::Status TridiagonalShape(Dim count, ShapeContext& c) {
  if (c.attr<bool>("perturb_singular") && !c.attr<bool>("partial_pivoting")) {
    return InvalidArgument("perturb_singular needs partial_pivoting");
  }
  const int last = c.num_inputs() - 1;
  SLUICE_ASSIGN_OR_RETURN(const PartialShape rhs, RightHandSide(c, last, c.input(0).dim(-1)));
  for (int i = 0; i < last; ++i) {
    SLUICE_RETURN_IF_ERROR(InputLike(c, i, JoinShapes(DropLastAxes(rhs, 2), {count, rhs.dim(-2)}),
                                     "a row for each diagonal"));
  }
  return c.set_output(0, rhs);
}

// Solves the adjoint system for the upstream gradient, which gives that of the right-hand side.
Gradients BandedSolveGradient(const GradientContext& c) {
  const Output bands = c.input(0);
  const bool is_adjoint = c.attr<bool>("adjoint");
  const bool is_lower = c.attr<bool>("lower");
  const Output by_rhs = Apply("BandedTriangularSolve", {bands, c.upstream()},
                              {{"lower", is_lower}, {"adjoint", !is_adjoint}});
  const auto by_bands = [&] {
    const Output whole =
        is_adjoint ? TimesAdjoint(c.output(), by_rhs) : TimesAdjoint(by_rhs, c.output());
    const Output count = SizeAlong(bands, -2);
    const Output range = is_lower ? Pack({1 - count, 0}) : Pack({0, count - 1});
    const Output diagonals =
        Apply("MatrixDiagPartV3", {whole, range, 0}, {{"align", "LEFT_RIGHT"}});
    // A single diagonal comes without an axis of its own.
    const Output batch = Apply("StridedSlice", {ShapeOf(whole), Dims{0}, Dims{-2}, Dims{1}});
    return -Reshape(diagonals, Concat({batch, Pack({count, SizeAlong(bands, -1)})}, 0));
  };
  return {Unbroadcast(c, 0, by_bands), SumToShapeOf(by_rhs, c.input(1))};
}

// Builds the gradients of both tridiagonal ops.
class Tridiagonal {
 public:
  explicit Tridiagonal(std::vector<Output> diagonals)
      : diagonals_(std::move(diagonals)),
        zeros_(ZerosLike(diagonals_[0])),
        ones_(OnesLike(zeros_)) {}

  std::vector<Operand> OfAdjoint() const {
    const auto moved = [&](int from, int to) {
      return Conjugate(Adjoint(MetBy(to, Adjoint(diagonals_[from]))));
    };
    return {moved(2, 0), Conjugate(diagonals_[1]), moved(0, 2)};
  }

  // The gradient of one diagonal, where y is the matrix times x.
  Output ByDiagonal(int diagonal, const Output& x, const Output& dy) const {
    return ExpandDims(Sum(dy * Conjugate(MetBy(diagonal, x)), -1), -2);
  }

 private:
  // For each row, the row of `x` that a diagonal multiplies there.
  Output MetBy(int diagonal, const Output& x) const {
    std::vector<Operand> inputs = {zeros_, zeros_, zeros_, x};
    inputs[diagonal] = ones_;
    return Apply("TridiagonalMatMul", inputs);
  }

  std::vector<Output> diagonals_;
  Output zeros_;
  Output ones_;
};

Gradients TridiagonalProductGradient(const GradientContext& c) {
  const Tridiagonal matrix({c.input(0), c.input(1), c.input(2)});
  const auto by = [&](int diagonal) {
    return matrix.ByDiagonal(diagonal, c.input(3), c.upstream());
  };
  std::vector<Operand> back = matrix.OfAdjoint();
  back.emplace_back(c.upstream());
  return {by(0), by(1), by(2), Apply("TridiagonalMatMul", back)};
}

Gradients TridiagonalSolveGradient(const GradientContext& c) {
  const Tridiagonal matrix(Split(c.input(0), 3, -2));
  const Output by_rhs =
      Apply("TridiagonalSolve", {Concat(matrix.OfAdjoint(), -2), c.upstream()}, DeclaredAttrs(c));
  const auto by = [&](int diagonal) { return matrix.ByDiagonal(diagonal, c.output(), by_rhs); };
  return {-Concat({by(0), by(1), by(2)}, -2), by_rhs};
}

}  // namespace

void RegisterBandedOps(OpRegistry& ops) {
  // clang-format off
  AddMatrixOps(ops, {
      {"BandedTriangularSolve", "MatrixTriangularSolve, given the diagonals that are not 0.",
       {"matrix", "rhs"}, {"output"}, {"lower: bool = true", "adjoint: bool = false"},
       BandedSolveShape, BandedSolveGradient},
      {"TridiagonalMatMul", "The product of a matrix of three diagonals with rhs.",
       {"superdiag", "maindiag", "subdiag", "rhs"}, {"output"}, {},
       std::bind_front(TridiagonalShape, 1), TridiagonalProductGradient},
      {"TridiagonalSolve", "MatrixSolve with three diagonals, or NaN if they are singular.",
       {"diagonals", "rhs"}, {"output"},
       {"partial_pivoting: bool = true", "perturb_singular: bool = false"},
       std::bind_front(TridiagonalShape, 3), TridiagonalSolveGradient},
  });
  // clang-format on
}

}  // namespace sluice::internal
