// Kernels of Fourier transforms. All of them work in complex128.
#include <bit>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/signal/fourier_transform.h"
#include "kernels/signal/registration.h"

namespace sluice::internal {
namespace {

using Point = std::complex<double>;

// `x` with another shape of the same rank: cut, or padded with zeros, at the end of each axis.
absl::StatusOr<Tensor> Resized(const KernelContext& c, const Tensor& x, const Dims& dims) {
  if (x.shape().dims() == dims) return x;
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Zeros(x.dtype(), Shape(dims)));
  Dims common = dims;
  for (int axis = 0; axis < x.rank(); ++axis) common[axis] = std::min(dims[axis], x.dim(axis));
  CopyBlock(c, common, x, BlockOf(x.shape().dims()), result, BlockOf(dims));
  return result;
}

void TransformAlong(const KernelContext& c, Tensor& x, int axis, bool is_inverse) {
  const Shape::Split split = x.shape().SplitAround(axis);
  auto* points = MutableElements<Point>(x);
  const int64_t cost = split.middle * 4 * std::bit_width<uint64_t>(split.middle);
  c.ParallelFor(split.outer * split.inner, cost, [&](int64_t begin, int64_t end) {
    FourierTransform transform;
    FourierTransform::Line line(split.middle);
    for (int64_t i = begin; i < end; ++i) {
      Point* first = points + (i / split.inner * split.middle * split.inner) + (i % split.inner);
      for (int64_t k = 0; k < split.middle; ++k) line[k] = first[k * split.inner];
      transform.Apply(line, is_inverse);
      for (int64_t k = 0; k < split.middle; ++k) first[k * split.inner] = line[k];
    }
  });
}

// The spectrum of a real signal is the conjugate of its own mirror image.
void FillUpperHalves(Tensor& x) {
  const Dim length = x.dim(-1);
  auto* points = MutableElements<Point>(x);
  for (Point* line = points; line < points + x.size(); line += length) {
    for (Dim k = (length / 2) + 1; k < length; ++k) line[k] = std::conj(line[length - k]);
  }
}

class FourierKernel final : public Kernel {
 public:
  FourierKernel(int rank, bool is_inverse, const Attrs& /*attrs*/)
      : rank_(rank), is_inverse_(is_inverse) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape& shape = c.output_shape(0);
    if (shape.num_elements() == 0) return c.AllocateOutput(0).status();
    const bool has_real_side = c.num_inputs() == 2;
    Dims dims = shape.dims();
    if (has_real_side) dims.back() = ToDims(c.input(1)).back();
    SLUICE_ASSIGN_OR_RETURN(Tensor x, c.input(0).Cast(DType::kComplex128));
    SLUICE_ASSIGN_OR_RETURN(x, Resized(c, x, dims));
    if (x.mutable_data() == nullptr) return absl::ResourceExhaustedError("out of memory");
    for (int axis = x.rank() - rank_; axis < x.rank(); ++axis) {
      if (has_real_side && is_inverse_ && axis == x.rank() - 1) FillUpperHalves(x);
      TransformAlong(c, x, axis, is_inverse_);
    }
    SLUICE_ASSIGN_OR_RETURN(x, Resized(c, x, shape.dims()));
    return SetOutput(c, 0, x.Cast(OutputType(c, 0)));
  }

 private:
  int rank_;
  bool is_inverse_;
};

}  // namespace

void RegisterFourierKernels(KernelRegistry& kernels) {
  for (const int rank : {1, 2, 3}) {
    const std::string suffix = rank == 1 ? "" : std::to_string(rank) + "D";
    for (const std::string op : {"FFT", "RFFT", "IFFT", "IRFFT"}) {
      kernels.Add(op + suffix, {}, FactoryOf<FourierKernel>(rank, op.starts_with('I')));
    }
  }
}

}  // namespace sluice::internal
