#include "kernels/solvers/singular_values.h"

#include <Eigen/SVD>

#include "kernels/solvers/householder.h"

namespace sluice::internal {
namespace {

template <typename T>
SingularValues<T> OfSquare(const DenseMatrix<T>& a, double scale, bool has_vectors) {
  const int64_t size = a.rows();
  SingularValues<T> svd = {.s = Uniformly<T>(size, 1, std::numeric_limits<double>::quiet_NaN()),
                           .u = Uniformly<T>(size, size, std::numeric_limits<double>::quiet_NaN()),
                           .v = {}};
  svd.v = svd.u;
  if (size == 0 || !std::isfinite(scale)) return svd;
  const Eigen::JacobiSVD<DenseMatrix<T>, Eigen::NoQRPreconditioner> jacobi(
      a, has_vectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0);
  for (int64_t i = 0; i < size; ++i) svd.s(i) = jacobi.singularValues()(i) * scale;
  if (!has_vectors) return svd;
  svd.u = jacobi.matrixU();
  svd.v = jacobi.matrixV();
  return svd;
}

}  // namespace

// A matrix that is not square is first made a triangle, along its longer side.
template <typename T>
SingularValues<T> SingularValuesOf(DenseMatrix<T> a, SingularVectors vectors) {
  const bool has_vectors = vectors != SingularVectors::kNone;
  const double scale = ScaleNearOne(a);
  if (a.rows() == a.cols()) return OfSquare(a, scale, has_vectors);
  const bool is_wide = a.rows() < a.cols();
  if (is_wide) a = AdjointOf(a);
  std::vector<int64_t> order;
  const auto q = Reduction<T>::ToTriangle(a, &order);
  const int64_t size = a.cols();
  const DenseMatrix<T> triangle = Corner(a, size, size);
  SingularValues<T> svd = OfSquare(is_wide ? AdjointOf(triangle) : triangle, scale, has_vectors);
  if (!has_vectors) return svd;

  DenseMatrix<T>& of_long_side = is_wide ? svd.v : svd.u;
  of_long_side =
      Corner(of_long_side, a.rows(), vectors == SingularVectors::kFull ? a.rows() : size);
  for (int64_t i = size; i < of_long_side.cols(); ++i) of_long_side(i, i) = 1;
  of_long_side = q.Times(of_long_side);
  DenseMatrix<T>& of_short_side = is_wide ? svd.u : svd.v;
  const DenseMatrix<T> permuted = of_short_side;
  for (int64_t i = 0; i < permuted.size(); ++i)
    of_short_side(order[i % size], i / size) = permuted(i);
  return svd;
}

template SingularValues<double> SingularValuesOf(DenseMatrix<double>, SingularVectors);
template SingularValues<ComplexNumber> SingularValuesOf(DenseMatrix<ComplexNumber>,
                                                        SingularVectors);

}  // namespace sluice::internal
