// The matrix product, on one thread.
#include <Eigen/Core>

#include "kernels/loops/isa/isa.h"

namespace sluice::internal::SLUICE_ISA {
namespace {

template <typename T, int kOrder>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, kOrder>;

// Calls `use` with the view as an Eigen matrix. A transpose is the same memory read by columns.
template <typename T, typename Use>
void WithMatrix(const MatrixView& view, int64_t rows, int64_t columns, const Use& use) {
  const auto as = [&]<int kOrder>() {
    use(Eigen::Map<const Matrix<T, kOrder>, Eigen::Unaligned, Eigen::OuterStride<>>(
        static_cast<const T*>(view.data), rows, columns, view.stride));
  };
  if (view.is_transposed) {
    as.template operator()<Eigen::ColMajor>();
  } else {
    as.template operator()<Eigen::RowMajor>();
  }
}

template <typename T>
void MultiplyFloats(const MatrixProduct& p) {
  Eigen::Map<Matrix<T, Eigen::RowMajor>, Eigen::Unaligned, Eigen::OuterStride<>> product(
      static_cast<T*>(p.product), p.rows, p.columns, p.product_stride);
  WithMatrix<T>(p.a, p.rows, p.depth, [&](const auto& a) {
    WithMatrix<T>(p.b, p.depth, p.columns, [&](const auto& b) { product.noalias() = a * b; });
  });
}

// Eigen's blocked product would cost seconds of compiling for each of these rare types.
template <typename T>
void MultiplyPlainly(const MatrixProduct& p) {
  const auto at = [](const MatrixView& view, int64_t row, int64_t column) {
    const int64_t offset =
        view.is_transposed ? (column * view.stride) + row : (row * view.stride) + column;
    return static_cast<const T*>(view.data)[offset];
  };
  for (int64_t row = 0; row < p.rows; ++row) {
    T* out = static_cast<T*>(p.product) + (row * p.product_stride);
    for (int64_t column = 0; column < p.columns; ++column) out[column] = 0;
    for (int64_t k = 0; k < p.depth; ++k) {
      const T factor = at(p.a, row, k);
      for (int64_t column = 0; column < p.columns; ++column) {
        out[column] = static_cast<T>(out[column] + (factor * at(p.b, k, column)));
      }
    }
  }
}

}  // namespace

void ListProductLoops(LoopSink& sink) {
  AddLoops(sink, "MatMul", kWideFloatTypes,
           []<typename T>() { return ProductLoop{MultiplyFloats<T>}; });
  AddLoops(sink, "MatMul", kIntegerTypes + kComplexTypes,
           []<typename T>() { return ProductLoop{MultiplyPlainly<T>}; });
}

}  // namespace sluice::internal::SLUICE_ISA
