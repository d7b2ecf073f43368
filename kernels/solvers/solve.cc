// Kernels that solve with matrices, by way of triangular factors.
#include <limits>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "kernels/solvers/dense.h"
#include "kernels/solvers/registration.h"
#include "kernels/solvers/singular_values.h"

namespace sluice::internal {
namespace {

template <typename T>
using LuFactors = Eigen::PartialPivLU<DenseMatrix<T>>;

template <typename T>
absl::Status CheckPivots(const LuFactors<T>& factors) {
  for (int64_t i = 0; i < factors.rows(); ++i) {
    if (factors.matrixLU()(i, i) == T{0}) {
      return InvalidArgument("a matrix is singular, so it has no inverse");
    }
  }
  return absl::OkStatus();
}

// Replaces `a` by its lower factor. False if it is not positive definite, and the factor then NaN.
template <typename T>
bool FactorInPlace(DenseMatrix<T>& a) {
  const Eigen::LLT<DenseMatrix<T>> factors(a);
  const bool exists = factors.info() == Eigen::Success;
  for (int64_t j = 0; j < a.cols(); ++j) {
    for (int64_t i = 0; i < a.rows(); ++i) {
      const T element =
          exists ? factors.matrixLLT()(i, j) : std::numeric_limits<double>::quiet_NaN();
      a(i, j) = i < j ? 0 : element;
    }
  }
  return exists;
}

template <typename T>
void SolveTriangle(const DenseMatrix<T>& a, bool is_lower, DenseMatrix<T>& x) {
  if (is_lower) {
    a.template triangularView<Eigen::Lower>().solveInPlace(x);
  } else {
    a.template triangularView<Eigen::Upper>().solveInPlace(x);
  }
}

template <typename T>
absl::Status Cholesky(const KernelContext& /*c*/, Matrices<T>& m) {
  FactorInPlace(m[0]);
  return absl::OkStatus();
}

template <typename T>
absl::Status Determinant(const KernelContext& /*c*/, Matrices<T>& m) {
  m[0] = Uniformly<T>(1, 1, m[0].size() == 0 ? 1 : LuFactors<T>(m[0]).determinant());
  return absl::OkStatus();
}

template <typename T>
absl::Status LogDeterminant(const KernelContext& /*c*/, Matrices<T>& m) {
  T sign = 1;
  double log = 0;
  if (m[0].size() > 0) {
    const LuFactors<T> factors(m[0]);
    sign = static_cast<double>(factors.permutationP().determinant());
    for (int64_t i = 0; i < factors.rows(); ++i) {
      const T pivot = factors.matrixLU()(i, i);
      sign *= pivot / std::abs(pivot);
      log += std::log(std::abs(pivot));
    }
  }
  m = {Uniformly<T>(1, 1, std::isinf(log) ? 0 : sign), Uniformly<T>(1, 1, log)};
  return absl::OkStatus();
}

template <typename T>
absl::Status LuDecomposition(const KernelContext& /*c*/, Matrices<T>& m) {
  const LuFactors<T> factors(m[0]);
  DenseMatrix<T> rows(factors.rows(), 1);
  for (int i = 0; i < rows.size(); ++i) rows(factors.permutationP().indices()(i)) = i;
  m = {factors.matrixLU(), rows};
  return CheckPivots(factors);
}

// Without a right-hand side, it gives the inverse.
template <typename T>
absl::Status GeneralSolve(const KernelContext& c, Matrices<T>& m) {
  const LuFactors<T> factors(AttrOf<bool>(c, "adjoint") ? AdjointOf(m[0]) : m[0]);
  SLUICE_RETURN_IF_ERROR(CheckPivots(factors));
  if (m.size() == 1) m.push_back(IdentityMatrix<T>(factors.rows(), factors.rows()));
  m = {factors.solve(m[1]).eval()};
  return absl::OkStatus();
}

template <typename T>
absl::Status TriangularSolve(const KernelContext& c, Matrices<T>& m) {
  const bool is_adjoint = AttrOf<bool>(c, "adjoint");
  SolveTriangle(is_adjoint ? AdjointOf(m[0]) : m[0], AttrOf<bool>(c, "lower") != is_adjoint, m[1]);
  m.erase(m.begin());
  return absl::OkStatus();
}

// The shortest x that comes closest. Singular values that are mere rounding count as 0.
template <typename T>
DenseMatrix<T> TimesPseudoInverse(const DenseMatrix<T>& a, const DenseMatrix<T>& b,
                                  double precision) {
  const SingularValues<T> svd = SingularValuesOf(a, SingularVectors::kThin);
  const double floor = std::abs(svd.s(0)) * precision * static_cast<double>(svd.s.size());
  DenseMatrix<T> y = Times(AdjointOf(svd.u), b);
  for (int64_t i = 0; i < y.size(); ++i) {
    const double value = std::abs(svd.s(i % y.rows()));
    y(i) = value <= floor ? 0 : y(i) / value;
  }
  return Times(svd.v, y);
}

// The fast way solves the normal equations, of whichever side is shorter.
template <typename T>
absl::Status LeastSquares(const KernelContext& c, Matrices<T>& m) {
  const DenseMatrix<T>& a = m[0];
  if (a.size() == 0) {
    m = {Uniformly<T>(a.cols(), m[1].cols(), 0)};
    return absl::OkStatus();
  }
  if (!AttrOf<bool>(c, "fast")) {
    m = {TimesPseudoInverse(a, m[1], InputPrecision(c))};
    return absl::OkStatus();
  }
  const auto penalty = c.input(2).scalar<double>();
  if (!(penalty >= 0)) return InvalidArgument("l2_regularizer is %g, which is negative", penalty);
  const DenseMatrix<T> adjoint = AdjointOf(a);
  const bool is_tall = a.rows() >= a.cols();
  DenseMatrix<T> gram = is_tall ? Times(adjoint, a) : Times(a, adjoint);
  for (int64_t i = 0; i < gram.rows(); ++i) gram(i, i) += penalty;
  if (!FactorInPlace(gram)) {
    return InvalidArgument("a matrix lacks full rank. Set fast to false, or raise l2_regularizer.");
  }
  DenseMatrix<T> x = is_tall ? Times(adjoint, m[1]) : m[1];
  SolveTriangle(gram, /*is_lower=*/true, x);
  SolveTriangle(AdjointOf(gram), /*is_lower=*/false, x);
  m = {is_tall ? x : Times(adjoint, x)};
  return absl::OkStatus();
}

}  // namespace

void RegisterSolveKernels(KernelRegistry& kernels) {
  AddMatrixKernel(kernels, "Cholesky", Cholesky, Cholesky);
  AddMatrixKernel(kernels, "LogMatrixDeterminant", LogDeterminant, LogDeterminant);
  AddMatrixKernel(kernels, "Lu", LuDecomposition, LuDecomposition);
  AddMatrixKernel(kernels, "MatrixDeterminant", Determinant, Determinant);
  AddMatrixKernel(kernels, "MatrixInverse", GeneralSolve, GeneralSolve);
  AddMatrixKernel(kernels, "MatrixSolve", GeneralSolve, GeneralSolve);
  AddMatrixKernel(kernels, "MatrixSolveLs", LeastSquares, LeastSquares);
  AddMatrixKernel(kernels, "MatrixTriangularSolve", TriangularSolve, TriangularSolve);
}

}  // namespace sluice::internal
