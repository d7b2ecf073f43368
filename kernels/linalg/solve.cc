// Kernels that factor, invert or solve with square matrices. They all compute in float64 or
// complex128, since each further type would cost many seconds of compiling.
#include <atomic>
#include <limits>

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "core/geometry/broadcast.h"
#include "kernels/kernel_kit.h"

namespace sluice::internal {
namespace {

enum class Solver : uint8_t { kCholesky, kDeterminant, kInverse, kGeneral, kTriangular };

template <typename T>
using DenseMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <typename T>
using RowMajorMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Shape BatchShapeOf(const Tensor& stack) {
  return Shape(SubDims(stack.shape().dims(), 0, stack.rank() - 2));
}

// The matrix of `stack` that is number `index` once it has been broadcast to `batch`.
template <typename T>
DenseMatrix<T> MatrixAt(const Tensor& stack, const Shape& batch, int64_t index) {
  const int64_t offset =
      BroadcastSource(BatchShapeOf(stack), batch, index) * stack.dim(-2) * stack.dim(-1);
  return Eigen::Map<const RowMajorMatrix<T>>(Elements<T>(stack) + offset, stack.dim(-2),
                                             stack.dim(-1));
}

template <typename T>
DenseMatrix<T> CholeskyFactor(const DenseMatrix<T>& a) {
  const Eigen::LLT<DenseMatrix<T>> factors(a);
  DenseMatrix<T> lower = factors.matrixLLT();
  if (factors.info() != Eigen::Success) lower.fill(std::numeric_limits<double>::quiet_NaN());
  lower.template triangularView<Eigen::StrictlyUpper>().setZero();
  return lower;
}

class SolveKernel final : public Kernel {
 public:
  SolveKernel(Solver solver, const Attrs& attrs)
      : solver_(solver),
        is_adjoint_(attrs.get<bool>("adjoint")),
        is_lower_(attrs.get<bool>("lower") != is_adjoint_) {}

  absl::Status Compute(KernelContext& c) const override {
    const DType dtype = c.input(0).dtype();
    SLUICE_ASSIGN_OR_RETURN(const Tensor results, IsComplex(dtype)
                                                      ? SolveAll<std::complex<double>>(c)
                                                      : SolveAll<double>(c));
    return SetOutput(c, 0, results.Cast(dtype));
  }

 private:
  template <typename T>
  absl::StatusOr<Tensor> SolveAll(const KernelContext& c) const {
    SLUICE_ASSIGN_OR_RETURN(const Tensor a, c.input(0).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(const Tensor b, c.input(c.num_inputs() - 1).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(Tensor results, Tensor::Allocate(kDTypeOf<T>, c.output_shape(0)));
    if (results.size() == 0) return results;
    const Shape batch = solver_ == Solver::kDeterminant ? results.shape() : BatchShapeOf(results);
    T* const out = MutableElements<T>(results);
    std::atomic<bool> any_is_singular = false;
    const int64_t cost = MultiplyDims(a.dim(-1) * a.dim(-1), a.dim(-1) + b.dim(-1)) + 64;
    c.ParallelFor(batch.num_elements(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        DenseMatrix<T> x = MatrixAt<T>(b, batch, i);
        if (!Solve(MatrixAt<T>(a, batch, i), x)) any_is_singular = true;
        Eigen::Map<RowMajorMatrix<T>>(out + (i * x.size()), x.rows(), x.cols()) = x;
      }
    });
    if (any_is_singular) return InvalidArgument("a matrix is singular, so it has no inverse");
    return results;
  }

  // Replaces `x`, which is the right-hand side if the op has one, with the result. False if that
  // needs the inverse of a singular matrix.
  template <typename T>
  bool Solve(DenseMatrix<T> a, DenseMatrix<T>& x) const {
    if (is_adjoint_) a = a.adjoint().eval();
    if (solver_ == Solver::kCholesky) {
      x = CholeskyFactor(a);
    } else if (solver_ == Solver::kDeterminant) {
      x.setConstant(1, 1, a.size() == 0 ? 1 : Eigen::PartialPivLU<DenseMatrix<T>>(a).determinant());
    } else if (solver_ != Solver::kTriangular) {
      const Eigen::PartialPivLU<DenseMatrix<T>> factors(a);
      if ((factors.matrixLU().diagonal().array() == T{0}).any()) return false;
      if (solver_ == Solver::kInverse) x.setIdentity();
      x = factors.solve(x).eval();
    } else if (is_lower_) {
      a.template triangularView<Eigen::Lower>().solveInPlace(x);
    } else {
      a.template triangularView<Eigen::Upper>().solveInPlace(x);
    }
    return true;
  }

  Solver solver_;
  bool is_adjoint_;
  bool is_lower_;  // Once the adjoint has been taken.
};

}  // namespace

void RegisterSolveKernels(KernelRegistry& kernels) {
  kernels.Add("Cholesky", {}, FactoryOf<SolveKernel>(Solver::kCholesky));
  kernels.Add("MatrixDeterminant", {}, FactoryOf<SolveKernel>(Solver::kDeterminant));
  kernels.Add("MatrixInverse", {}, FactoryOf<SolveKernel>(Solver::kInverse));
  kernels.Add("MatrixSolve", {}, FactoryOf<SolveKernel>(Solver::kGeneral));
  kernels.Add("MatrixTriangularSolve", {}, FactoryOf<SolveKernel>(Solver::kTriangular));
}

}  // namespace sluice::internal
