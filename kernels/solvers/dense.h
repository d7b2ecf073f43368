// Kernels that work on each matrix of a stack. They compute in float64 or complex128, since each
// further type would cost many seconds of compiling.
#pragma once

#include <complex>
#include <vector>

#include <Eigen/Core>

#include "kernels/kernel_kit.h"

namespace sluice::internal {

template <typename T>
using DenseMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T>
using Matrices = std::vector<DenseMatrix<T>>;

using ComplexNumber = std::complex<double>;

// Replaces a matrix from each input that has any by one for each output. An output that it leaves
// out must have no elements.
template <typename T>
using MatrixFunction = absl::Status (*)(const KernelContext& c, Matrices<T>& matrices);

// The axes before the last two are broadcast. Without `real`, real inputs are made complex.
void AddMatrixKernel(KernelRegistry& kernels, const char* op, MatrixFunction<double> real,
                     MatrixFunction<ComplexNumber> complex);

// Eigen's expressions for these take seconds to compile, each time that one is written.

template <typename T>
DenseMatrix<T> Uniformly(int64_t rows, int64_t columns, T value) {
  DenseMatrix<T> matrix(rows, columns);
  std::fill_n(matrix.data(), matrix.size(), value);
  return matrix;
}

template <typename T>
DenseMatrix<T> IdentityMatrix(int64_t rows, int64_t columns) {
  DenseMatrix<T> identity = Uniformly<T>(rows, columns, 0);
  for (int64_t i = 0; i < std::min(rows, columns); ++i) identity(i, i) = 1;
  return identity;
}

// Of that size, from the top left of `a`, with zeros where that has ended.
template <typename T>
DenseMatrix<T> Corner(const DenseMatrix<T>& a, int64_t rows, int64_t columns) {
  DenseMatrix<T> corner = Uniformly<T>(rows, columns, 0);
  for (int64_t j = 0; j < std::min<int64_t>(columns, a.cols()); ++j) {
    std::copy_n(a.data() + (j * a.rows()), std::min<int64_t>(rows, a.rows()),
                corner.data() + (j * rows));
  }
  return corner;
}

template <typename T>
DenseMatrix<T> AdjointOf(const DenseMatrix<T>& a) {
  DenseMatrix<T> adjoint(a.cols(), a.rows());
  for (int64_t j = 0; j < a.cols(); ++j) {
    for (int64_t i = 0; i < a.rows(); ++i) adjoint(j, i) = Eigen::numext::conj(a(i, j));
  }
  return adjoint;
}

template <typename T, typename Factor>
void AddMultiple(const T* x, Factor factor, int64_t count, T* sum) {
  for (int64_t i = 0; i < count; ++i) sum[i] += factor * x[i];
}

template <typename T, typename Factor>
DenseMatrix<T> Times(const DenseMatrix<T>& a, const DenseMatrix<Factor>& b) {
  DenseMatrix<T> product = Uniformly<T>(a.rows(), b.cols(), 0);
  for (int64_t j = 0; j < b.cols(); ++j) {
    for (int64_t k = 0; k < a.cols(); ++k) {
      AddMultiple(a.data() + (k * a.rows()), b(k, j), a.rows(), product.data() + (j * a.rows()));
    }
  }
  return product;
}

// The greatest magnitude of an element, which is NaN if any is.
template <typename T>
double GreatestMagnitude(const DenseMatrix<T>& a) {
  double greatest = 0;
  for (int64_t i = 0; i < a.size() && !std::isnan(greatest); ++i) {
    greatest = std::max(std::abs(a(i)), greatest);
  }
  return greatest;
}

// The spacing of the numbers near 1 in the dtype of the kernel's first input.
double InputPrecision(const KernelContext& c);

}  // namespace sluice::internal
