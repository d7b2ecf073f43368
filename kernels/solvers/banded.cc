// Kernels on matrices that are given by their diagonals, the highest first. Column i of those has
// the elements of row i.
#include <array>
#include <limits>

#include "kernels/solvers/dense.h"
#include "kernels/solvers/registration.h"

namespace sluice::internal {
namespace {

// Row `to` of `x` loses `factor` times row `from`.
template <typename T>
void SubtractRow(DenseMatrix<T>& x, int64_t to, T factor, int64_t from) {
  for (int64_t j = 0; j < x.cols(); ++j) x(to, j) -= factor * x(from, j);
}

template <typename T>
void DivideRow(DenseMatrix<T>& x, int64_t row, T divisor) {
  for (int64_t j = 0; j < x.cols(); ++j) x(row, j) /= divisor;
}

template <typename T>
absl::Status BandedSolve(const KernelContext& c, Matrices<T>& m) {
  const DenseMatrix<T>& bands = m[0];
  DenseMatrix<T>& x = m[1];
  const bool is_lower = AttrOf<bool>(c, "lower");
  const bool is_adjoint = AttrOf<bool>(c, "adjoint");
  const int64_t main_band = is_lower ? 0 : bands.rows() - 1;
  const auto element = [&](int64_t i, int64_t j) {
    return is_adjoint ? Eigen::numext::conj(bands(main_band + j - i, j))
                      : bands(main_band + i - j, i);
  };
  const int64_t step = is_lower != is_adjoint ? 1 : -1;
  for (int64_t done = 0; done < x.rows(); ++done) {
    const int64_t i = step > 0 ? done : x.rows() - 1 - done;
    for (int64_t back = 1; back <= std::min<int64_t>(done, bands.rows() - 1); ++back) {
      SubtractRow(x, i, element(i, i - (step * back)), i - (step * back));
    }
    DivideRow(x, i, element(i, i));
  }
  m.erase(m.begin());
  return absl::OkStatus();
}

template <typename T>
absl::Status TridiagonalProduct(const KernelContext& /*c*/, Matrices<T>& m) {
  const DenseMatrix<T>& x = m[3];
  DenseMatrix<T> product(x.rows(), x.cols());
  for (int64_t j = 0; j < x.cols(); ++j) {
    for (int64_t i = 0; i < x.rows(); ++i) {
      product(i, j) = m[1](i) * x(i, j);
      if (i + 1 < x.rows()) product(i, j) += m[0](i) * x(i + 1, j);
      if (i > 0) product(i, j) += m[2](i) * x(i - 1, j);
    }
  }
  m = {product};
  return absl::OkStatus();
}

// Gaussian elimination. Returns the rows of the upper triangle, each from its diagonal on.
template <typename T>
std::vector<std::array<T, 3>> EliminateBelow(const DenseMatrix<T>& diagonals, bool may_swap,
                                             DenseMatrix<T>& x) {
  const int64_t size = x.rows();
  const auto above = [&](int64_t i) { return i + 1 < size ? diagonals(0, i) : 0; };
  std::vector<std::array<T, 3>> rows(size);
  rows[0] = {diagonals(1, 0), above(0), 0};
  for (int64_t i = 1; i < size; ++i) {
    std::array<T, 3>& pivot = rows[i - 1];
    std::array<T, 3> next = {diagonals(2, i), diagonals(1, i), above(i)};
    if (may_swap && std::abs(next[0]) > std::abs(pivot[0])) {
      std::swap(pivot, next);
      for (int64_t j = 0; j < x.cols(); ++j) std::swap(x(i - 1, j), x(i, j));
    }
    const T factor = next[0] == T{0} ? 0 : next[0] / pivot[0];
    rows[i] = {next[1] - (factor * pivot[1]), next[2] - (factor * pivot[2]), 0};
    SubtractRow(x, i, factor, i - 1);
  }
  return rows;
}

// As in TensorFlow, a singular system gives NaN, unless it may be perturbed by a rounding.
template <typename T>
absl::Status TridiagonalSolve(const KernelContext& c, Matrices<T>& m) {
  DenseMatrix<T>& x = m[1];
  const auto rows = EliminateBelow(m[0], AttrOf<bool>(c, "partial_pivoting"), x);
  const double magnitude = GreatestMagnitude(m[0]);
  const double least_pivot = InputPrecision(c) * (magnitude > 0 ? magnitude : 1);
  for (int64_t i = x.rows() - 1; i >= 0; --i) {
    if (rows[i][0] == T{0} && !AttrOf<bool>(c, "perturb_singular")) {
      std::fill_n(x.data(), x.size(), std::numeric_limits<double>::quiet_NaN());
      break;
    }
    for (int64_t k = 1; k < 3 && i + k < x.rows(); ++k) SubtractRow(x, i, rows[i][k], i + k);
    DivideRow<T>(x, i, rows[i][0] == T{0} ? least_pivot : rows[i][0]);
  }
  m.erase(m.begin());
  return absl::OkStatus();
}

}  // namespace

void RegisterBandedKernels(KernelRegistry& kernels) {
  AddMatrixKernel(kernels, "BandedTriangularSolve", BandedSolve, BandedSolve);
  AddMatrixKernel(kernels, "TridiagonalMatMul", TridiagonalProduct, TridiagonalProduct);
  AddMatrixKernel(kernels, "TridiagonalSolve", TridiagonalSolve, TridiagonalSolve);
}

}  // namespace sluice::internal
