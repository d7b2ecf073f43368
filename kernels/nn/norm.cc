// Kernels that normalise along the last axis.
#include <cmath>

#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

enum class Norm : uint8_t { kLayer, kRms, kL2, kRmsGrad };

// For doubles, and for floats whose sums the loops cannot hold.
template <typename T>
void NormalizeWidely(Norm norm, const T* x, const T* gradient, T* y, int64_t count, float epsilon) {
  using Wider = long double;  // NOLINT(google-runtime-float): it holds the square of a double.
  Wider centre = 0;
  for (int64_t i = 0; norm == Norm::kLayer && i < count; ++i) centre += x[i];
  centre /= count;
  Wider squares = 0;
  Wider along = 0;
  for (int64_t i = 0; i < count; ++i) {
    squares += (x[i] - centre) * (x[i] - centre);
    if (norm == Norm::kRmsGrad) along += Wider{x[i]} * gradient[i];
  }
  const Wider mean_square = (squares / count) + epsilon;
  const Wider divisor =
      norm == Norm::kL2 ? std::max<Wider>(std::sqrt(squares), epsilon) : std::sqrt(mean_square);
  along /= count * mean_square;
  for (int64_t i = 0; i < count; ++i) {
    y[i] = (norm == Norm::kRmsGrad ? gradient[i] - (x[i] * along) : x[i] - centre) / divisor;
  }
}

// Combines row `row` of `y` with an operand that is tiled to y's shape.
void CombineTiled(const BinaryLoop& loop, const Tensor& operand, const Shape& shape, int64_t row,
                  ElementPointer y) {
  const int64_t width = operand.rank() == 0 ? 1 : operand.dim(-1);
  int64_t offset = 0;
  int64_t stride = width;
  for (int axis = -2; axis >= -operand.rank(); --axis) {
    offset += row % shape.dim(axis) % operand.dim(axis) * stride;
    row /= shape.dim(axis);
    stride *= operand.dim(axis);
  }
  const int64_t length = width == 1 ? shape.dim(-1) : width;
  for (int64_t at = 0; at < shape.dim(-1); at += length) {
    loop.run(y + at, 1, Elements(operand) + offset, width == 1 ? 0 : 1, y + at, length);
  }
}

template <typename T>
class NormKernel final : public Kernel {
 public:
  NormKernel(Norm norm, const char* loop, const Attrs& attrs)
      : norm_(norm),
        loop_(FindLoop<NormLoop>(loop, DType::kFloat)),
        multiply_(FindLoop<BinaryLoop>("Mul", kDTypeOf<T>)),
        add_(FindLoop<BinaryLoop>("Add", kDTypeOf<T>)),
        epsilon_(attrs.get<float>("epsilon")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    if (output->size() == 0) return absl::OkStatus();
    const int64_t width = output->dim(-1);
    const T* const gradients = Elements<T>(c.input(0));
    const T* const xs = Elements<T>(c.input(norm_ == Norm::kRmsGrad ? 1 : 0));
    T* const ys = MutableElements<T>(*output);
    c.ParallelFor(output->size() / width, 4 * width, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        T* const y = ys + (row * width);
        Normalize(xs + (row * width), gradients + (row * width), y, width);
        if (c.num_inputs() < 3) continue;
        CombineTiled(multiply_, c.input(1), output->shape(), row, {y, kDTypeOf<T>});
        CombineTiled(add_, c.input(2), output->shape(), row, {y, kDTypeOf<T>});
      }
    });
    return absl::OkStatus();
  }

 private:
  void Normalize(const T* x, const T* gradient, T* y, int64_t count) const {
    if constexpr (std::is_same_v<T, float>) {
      if (loop_.run(x, gradient, y, count, epsilon_)) return;
    }
    NormalizeWidely(norm_, x, gradient, y, count, epsilon_);
  }

  Norm norm_;
  NormLoop loop_;
  BinaryLoop multiply_;
  BinaryLoop add_;
  float epsilon_;
};

}  // namespace

void RegisterNormKernels(KernelRegistry& kernels) {
  const auto add = [&](const char* op, Norm norm, const char* loop) {
    kernels.Add(op, {}, ForAllFloats<NormKernel>(norm, loop));
  };
  add("LayerNorm", Norm::kLayer, "LayerNorm");
  add("_LayerNormMulAdd", Norm::kLayer, "LayerNorm");
  add("L2Norm", Norm::kL2, "L2Norm");
  add("RmsNorm", Norm::kRms, "RmsNorm");
  add("RmsNormMulAdd", Norm::kRms, "RmsNorm");
  add("RmsNormGrad", Norm::kRmsGrad, "RmsNormGrad");
}

}  // namespace sluice::internal
