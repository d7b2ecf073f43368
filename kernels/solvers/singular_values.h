// The singular value decomposition.
#pragma once

#include "kernels/solvers/dense.h"

namespace sluice::internal {

enum class SingularVectors : uint8_t { kNone, kThin, kFull };

// a = u * diag(s) * adjoint(v). The values are a column, the greatest first.
template <typename T>
struct SingularValues {
  DenseMatrix<T> s;
  DenseMatrix<T> u;
  DenseMatrix<T> v;
};

// For double and ComplexNumber. All is NaN if an element of `a` is not finite.
template <typename T>
SingularValues<T> SingularValuesOf(DenseMatrix<T> a, SingularVectors vectors);

}  // namespace sluice::internal
