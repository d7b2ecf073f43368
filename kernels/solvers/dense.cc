#include "kernels/solvers/dense.h"

#include <limits>
#include <mutex>

#include "core/geometry/broadcast.h"

namespace sluice::internal {
namespace {

Shape BatchShapeOf(const Tensor& stack) {
  return Shape(SubDims(stack.shape().dims(), 0, stack.rank() - 2));
}

// The matrix of `stack` that is number `index` once it has been broadcast to `batch`.
template <typename T>
DenseMatrix<T> MatrixAt(const Tensor& stack, const Shape& batch, int64_t index) {
  DenseMatrix<T> matrix(stack.dim(-2), stack.dim(-1));
  const T* element =
      Elements<T>(stack) + (BroadcastSource(BatchShapeOf(stack), batch, index) * matrix.size());
  for (int64_t i = 0; i < matrix.rows() && matrix.size() > 0; ++i) {
    for (int64_t j = 0; j < matrix.cols(); ++j) matrix(i, j) = *element++;
  }
  return matrix;
}

template <typename T>
void StoreMatrix(const DenseMatrix<T>& matrix, int64_t index, Tensor& stack) {
  if (stack.size() == 0) return;
  T* element = MutableElements<T>(stack) + (index * matrix.size());
  for (int64_t i = 0; i < matrix.rows(); ++i) {
    for (int64_t j = 0; j < matrix.cols(); ++j) *element++ = matrix(i, j);
  }
}

template <typename T>
absl::Status ApplyToEachMatrix(KernelContext& c, MatrixFunction<T> function) {
  std::vector<Tensor> inputs;
  PartialShape broadcast;
  int64_t cost = 64;
  for (int i = 0; i < c.num_inputs() && c.input(i).rank() >= 2; ++i) {
    SLUICE_ASSIGN_OR_RETURN(inputs.emplace_back(), c.input(i).Cast(kDTypeOf<T>));
    SLUICE_ASSIGN_OR_RETURN(broadcast, BroadcastShapes(broadcast, BatchShapeOf(inputs[i])));
    cost = AddDims(cost, MultiplyDims(inputs[i].dim(-2) * inputs[i].dim(-1), inputs[0].dim(-1)));
  }
  std::vector<Tensor> outputs(c.num_outputs());
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(outputs[i], Tensor::Allocate(kDTypeOf<T>, c.output_shape(i)));
  }
  const Shape batch(broadcast.dims());
  const bool has_work = std::ranges::any_of(outputs, &Tensor::size);
  std::mutex mutex;
  absl::Status outcome;
  c.ParallelFor(has_work ? batch.num_elements() : 0, cost, [&](int64_t begin, int64_t end) {
    for (int64_t index = begin; index < end; ++index) {
      Matrices<T> matrices;
      matrices.reserve(inputs.size());
      for (const Tensor& input : inputs) matrices.push_back(MatrixAt<T>(input, batch, index));
      if (const absl::Status status = function(c, matrices); !status.ok()) {
        const std::scoped_lock lock(mutex);
        outcome = status;
        return;
      }
      for (size_t i = 0; i < matrices.size(); ++i) StoreMatrix(matrices[i], index, outputs[i]);
    }
  });
  SLUICE_RETURN_IF_ERROR(outcome);
  for (int i = 0; i < c.num_outputs(); ++i) {
    SLUICE_RETURN_IF_ERROR(SetOutput(c, i, outputs[i].Cast(OutputType(c, i))));
  }
  return absl::OkStatus();
}

class MatrixKernel final : public Kernel {
 public:
  MatrixKernel(MatrixFunction<double> real, MatrixFunction<ComplexNumber> complex,
               const Attrs& /*attrs*/)
      : real_(real), complex_(complex) {}

  absl::Status Compute(KernelContext& c) const override {
    return real_ == nullptr || IsComplex(c.input(0).dtype()) ? ApplyToEachMatrix(c, complex_)
                                                             : ApplyToEachMatrix(c, real_);
  }

 private:
  MatrixFunction<double> real_;
  MatrixFunction<ComplexNumber> complex_;
};

}  // namespace

void AddMatrixKernel(KernelRegistry& kernels, const char* op, MatrixFunction<double> real,
                     MatrixFunction<ComplexNumber> complex) {
  kernels.Add(op, {}, FactoryOf<MatrixKernel>(real, complex));
}

double InputPrecision(const KernelContext& c) {
  const DType dtype = c.input(0).dtype();
  return dtype == DType::kDouble || dtype == DType::kComplex128
             ? std::numeric_limits<double>::epsilon()
             : std::numeric_limits<float>::epsilon();
}

}  // namespace sluice::internal
