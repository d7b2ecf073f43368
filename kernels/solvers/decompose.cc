// Kernels that split matrices into unitary factors and simpler ones.
#include <Eigen/Eigenvalues>

#include "kernels/solvers/householder.h"
#include "kernels/solvers/registration.h"
#include "kernels/solvers/singular_values.h"

namespace sluice::internal {
namespace {

template <typename T>
absl::Status QrDecomposition(const KernelContext& c, Matrices<T>& m) {
  DenseMatrix<T> r = std::move(m[0]);
  const double scale = ScaleNearOne(r);
  const auto q = Reduction<T>::ToTriangle(r);
  for (int64_t i = 0; i < r.size(); ++i) r(i) *= scale;
  const int64_t kept = c.output_shape(0).dim(-1);
  m = {q.Times(IdentityMatrix<T>(r.rows(), kept)), Corner(r, kept, r.cols())};
  return absl::OkStatus();
}

template <typename T>
absl::Status Svd(const KernelContext& c, Matrices<T>& m) {
  const SingularVectors vectors =
      AttrOf<bool>(c, "full_matrices") ? SingularVectors::kFull : SingularVectors::kThin;
  const SingularValues<T> svd =
      SingularValuesOf(m[0], AttrOf<bool>(c, "compute_uv") ? vectors : SingularVectors::kNone);
  m = {svd.s, svd.u, svd.v};
  return absl::OkStatus();
}

// Reads the lower triangle. Its Hessenberg form is real, and has only three diagonals.
template <typename T>
absl::Status HermitianEigenvalues(const KernelContext& c, Matrices<T>& m) {
  DenseMatrix<T> a = std::move(m[0]);
  const int64_t size = a.rows();
  for (int64_t j = 0; j < size; ++j) {
    a(j, j) = std::real(a(j, j));
    for (int64_t i = 0; i < j; ++i) a(i, j) = Eigen::numext::conj(a(j, i));
  }
  const double scale = ScaleNearOne(a);
  if (!std::isfinite(scale)) return InvalidArgument("a matrix has an element that is not finite");
  const auto q = Reduction<T>::ToHessenberg(a);
  Eigen::VectorXd diagonal(size);
  Eigen::VectorXd below(size - 1);
  for (int64_t i = 0; i < size; ++i) diagonal(i) = std::real(a(i, i));
  for (int64_t i = 0; i + 1 < size; ++i) below(i) = std::real(a(i + 1, i));

  const bool has_vectors = AttrsOf(c).get("compute_v", true);
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal, below,
                                has_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return InvalidArgument("its iteration did not converge");
  m = {DenseMatrix<T>(size, 1)};
  for (int64_t i = 0; i < size; ++i) m[0](i) = solver.eigenvalues()(i) * scale;
  if (!has_vectors) return absl::OkStatus();
  std::copy_n(solver.eigenvectors().data(), a.size(), a.data());
  m.push_back(q.Times(std::move(a)));
  return absl::OkStatus();
}

// The first version of the op has one output: a row of the values, and then the vectors.
template <typename T>
absl::Status StackedEigenvalues(const KernelContext& c, Matrices<T>& m) {
  const int64_t size = m[0].rows();
  SLUICE_RETURN_IF_ERROR(HermitianEigenvalues(c, m));
  DenseMatrix<T> stacked(size + 1, size);
  for (int64_t j = 0; j < size; ++j) {
    stacked(0, j) = m[0](j);
    std::copy_n(&m[1](0, j), size, &stacked(1, j));
  }
  m = {stacked};
  return absl::OkStatus();
}

}  // namespace

void RegisterDecompositionKernels(KernelRegistry& kernels) {
  AddMatrixKernel(kernels, "Qr", QrDecomposition, QrDecomposition);
  AddMatrixKernel(kernels, "Svd", Svd, Svd);
  AddMatrixKernel(kernels, "SelfAdjointEig", StackedEigenvalues, nullptr);
  AddMatrixKernel(kernels, "SelfAdjointEigV2", HermitianEigenvalues, HermitianEigenvalues);
}

}  // namespace sluice::internal
