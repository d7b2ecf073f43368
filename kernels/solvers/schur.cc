// Eigenvalues and functions of any square matrix, by way of its complex Schur form.
#include <Eigen/Eigenvalues>

#include "kernels/solvers/householder.h"
#include "kernels/solvers/registration.h"

namespace sluice::internal {
namespace {

using ComplexMatrix = DenseMatrix<ComplexNumber>;

// a = u * triangle * adjoint(u), with the eigenvalues on the diagonal of an upper triangle.
struct SchurForm {
  ComplexMatrix u;
  ComplexMatrix triangle;
};

// Nothing if an element is not finite, or the iteration does not converge.
std::optional<SchurForm> SchurFormOf(ComplexMatrix a) {
  const double scale = ScaleNearOne(a);
  if (!std::isfinite(scale)) return std::nullopt;
  const auto reduction = Reduction<ComplexNumber>::ToHessenberg(a);
  const ComplexMatrix q = reduction.Times(IdentityMatrix<ComplexNumber>(a.rows(), a.rows()));
  Eigen::ComplexSchur<ComplexMatrix> schur(a.rows());
  if (schur.computeFromHessenberg(a, q).info() != Eigen::Success) return std::nullopt;
  SchurForm form = {schur.matrixU(), schur.matrixT()};
  for (int64_t i = 0; i < a.size(); ++i) form.triangle(i) *= scale;
  return form;
}

// Of length 1, by back substitution. Equal eigenvalues are taken to be a rounding apart.
ComplexMatrix EigenvectorOf(const ComplexMatrix& triangle, int64_t k, double least_gap) {
  ComplexMatrix x = Uniformly<ComplexNumber>(triangle.rows(), 1, 0);
  x(k) = 1;
  for (int64_t i = k; i >= 0; --i) {
    const ComplexNumber gap = triangle(k, k) - triangle(i, i);
    if (i < k) x(i) /= std::abs(gap) < least_gap ? least_gap : gap;
    if (std::abs(x(i)) > 1e100) ScaleNearOne(x);
    AddMultiple(&triangle(0, i), x(i), i, x.data());
  }
  double square = 0;
  for (int64_t i = 0; i <= k; ++i) square += std::norm(x(i));
  for (int64_t i = 0; i <= k; ++i) x(i) /= std::sqrt(square);
  return x;
}

absl::Status NoEigenvalues() {
  return InvalidArgument("a matrix has an element that is not finite, or did not converge");
}

// As in TensorFlow, they are in the order in which the iteration leaves them.
absl::Status EigenvaluesOfReal(const KernelContext& c, Matrices<ComplexNumber>& m) {
  if (!std::isfinite(GreatestMagnitude(m[0]))) return NoEigenvalues();
  Eigen::MatrixXd a(m[0].rows(), m[0].cols());
  for (int64_t i = 0; i < a.size(); ++i) a(i) = m[0](i).real();
  const bool has_vectors = AttrOf<bool>(c, "compute_v");
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(a, has_vectors);
  if (solver.info() != Eigen::Success) return NoEigenvalues();
  m = {ComplexMatrix(a.rows(), 1)};
  std::copy_n(solver.eigenvalues().data(), a.rows(), m[0].data());
  if (has_vectors) m.push_back(solver.eigenvectors());
  return absl::OkStatus();
}

// Those of a complex matrix are in the order of their magnitudes.
absl::Status Eigenvalues(const KernelContext& c, Matrices<ComplexNumber>& m) {
  if (!IsComplex(c.input(0).dtype())) return EigenvaluesOfReal(c, m);
  const std::optional<SchurForm> form = SchurFormOf(m[0]);
  if (!form) return NoEigenvalues();
  const ComplexMatrix& triangle = form->triangle;
  const int64_t size = triangle.rows();
  std::vector<std::pair<double, int64_t>> order(size);
  for (int64_t i = 0; i < size; ++i) order[i] = {std::abs(triangle(i, i)), i};
  std::ranges::sort(order);
  m = {ComplexMatrix(size, 1)};
  for (int64_t i = 0; i < size; ++i) m[0](i) = triangle(order[i].second, order[i].second);
  if (!AttrOf<bool>(c, "compute_v")) return absl::OkStatus();

  const double least_gap =
      std::max(GreatestMagnitude(triangle) * std::numeric_limits<double>::epsilon(),
               std::numeric_limits<double>::min());
  ComplexMatrix vectors(size, size);
  for (int64_t i = 0; i < size; ++i) {
    std::copy_n(EigenvectorOf(triangle, order[i].second, least_gap).data(), size, &vectors(0, i));
  }
  m.push_back(Times(form->u, vectors));
  return absl::OkStatus();
}

// Björck and Hammarling, "A Schur method for the square root of a matrix" (1983).
ComplexMatrix RootOfTriangle(ComplexMatrix t) {
  for (int64_t j = 0; j < t.cols(); ++j) {
    RunLimits::ThrowIfStopped();
    t(j, j) = std::sqrt(t(j, j));
    for (int64_t i = j - 1; i >= 0; --i) {
      if (t(i, j) != 0.0) t(i, j) /= t(i, i) + t(j, j);
      AddMultiple(&t(0, i), -t(i, j), i, &t(0, j));
    }
  }
  return t;
}

// Takes roots until the matrix is near the identity, where the series of ln(1 + x) is quick.
ComplexMatrix LogarithmOfTriangle(ComplexMatrix t) {
  constexpr int kMostRoots = 64;  // A singular matrix never comes near.
  constexpr int kTerms = 24;
  const int64_t size = t.rows();
  const ComplexMatrix original = t;
  const auto plus_diagonal = [size](ComplexMatrix x, double addend) {
    for (int64_t i = 0; i < size; ++i) x(i, i) += addend;
    return x;
  };
  int roots = 0;
  for (; roots < kMostRoots &&
         GreatestMagnitude(plus_diagonal(t, -1)) * static_cast<double>(size) > 0.25;
       ++roots) {
    t = RootOfTriangle(std::move(t));
  }
  const ComplexMatrix x = plus_diagonal(std::move(t), -1);
  ComplexMatrix sum = Uniformly<ComplexNumber>(size, size, 0);
  for (int n = kTerms; n > 0; --n) {
    RunLimits::ThrowIfStopped();
    sum = Times(x, plus_diagonal(std::move(sum), std::ldexp(n % 2 == 1 ? 1.0 : -1.0, roots) / n));
  }
  for (int64_t i = 0; i < size; ++i) sum(i, i) = std::log(original(i, i));
  return sum;
}

// The result is NaN where there is none, as when that of a real matrix is not real.
template <ComplexMatrix (*kOfTriangle)(ComplexMatrix)>
absl::Status FunctionOfMatrix(const KernelContext& c, Matrices<ComplexNumber>& m) {
  const std::optional<SchurForm> form = SchurFormOf(m[0]);
  ComplexMatrix& result = m[0];
  if (form) result = Times(Times(form->u, kOfTriangle(form->triangle)), AdjointOf(form->u));
  // Rounding can make an eigenvalue of 0 negative, and a root magnifies that.
  const double rounding = 8 * std::sqrt(InputPrecision(c)) * GreatestMagnitude(result);
  const bool is_misfit =
      !IsComplex(c.input(0).dtype()) &&
      std::any_of(result.data(), result.data() + result.size(),
                  [&](ComplexNumber z) { return std::abs(z.imag()) > rounding; });
  if (!form || is_misfit) {
    std::fill_n(result.data(), result.size(), std::numeric_limits<double>::quiet_NaN());
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterSchurKernels(KernelRegistry& kernels) {
  AddMatrixKernel(kernels, "Eig", nullptr, Eigenvalues);
  AddMatrixKernel(kernels, "MatrixLogarithm", nullptr, FunctionOfMatrix<LogarithmOfTriangle>);
  AddMatrixKernel(kernels, "MatrixSquareRoot", nullptr, FunctionOfMatrix<RootOfTriangle>);
}

}  // namespace sluice::internal
