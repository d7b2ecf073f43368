#include "kernels/math/reducer.h"

#include <array>

#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {
namespace {

constexpr int64_t kElementsPerRun = 4096;
constexpr int64_t kRowsPerRun = 256;
constexpr int64_t kColumnsPerStrip = 1024;  // So that a running result stays in the first cache.
constexpr int64_t kRowsPerBundle = 16;
constexpr size_t kNarrowRowBytes = 512;

}  // namespace

Reducer::Reducer(const std::string& op, DType dtype)
    : combine_(FindLoop<BinaryLoop>(op, dtype)), fold_(FindLoop<FoldLoop>(op, dtype)) {}

absl::StatusOr<Tensor> Reducer::Reduce(const KernelContext& c, Tensor x, const AxisSet& axes,
                                       const Shape& shape) const {
  if (x.size() == 0) {
    SLUICE_ASSIGN_OR_RETURN(Tensor neutral, Tensor::Allocate(x.dtype(), {}));
    fold_.run(nullptr, 0, neutral.mutable_data());
    return Filled(c, shape, neutral);
  }
  // Neighbouring axes are folded together, starting with the last.
  const Shape whole = x.shape();
  int64_t inner = 1;
  for (int axis = whole.rank() - 1; axis >= 0; --axis) {
    if (!axes[axis]) {
      inner *= whole.dim(axis);
      continue;
    }
    int64_t middle = whole.dim(axis);
    while (axis > 0 && (axes[axis - 1] || whole.dim(axis - 1) == 1)) middle *= whole.dim(--axis);
    for (; middle > 1; middle = x.dim(1)) {
      SLUICE_ASSIGN_OR_RETURN(x, FoldRuns(c, x, {whole.num_elements(0, axis), middle, inner}));
    }
  }
  return x.Reshaped(shape);
}

absl::StatusOr<Tensor> Reducer::FoldRuns(const KernelContext& c, const Tensor& x,
                                         const Shape::Split& split) const {
  const int64_t middle = split.middle;
  const int64_t inner = split.inner;
  const int64_t run_length = std::min(middle, inner == 1 ? kElementsPerRun : kRowsPerRun);
  const int64_t runs = DivideRoundingUp(middle, run_length);
  const int64_t strip_width = std::min(inner, kColumnsPerStrip);
  const int64_t strips = DivideRoundingUp(inner, strip_width);
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(x.dtype(), {split.outer, runs, inner}));
  const ConstElementPointer from = Elements(x);
  const ElementPointer to = MutableElements(result);

  const auto fold_strips = [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t run = item / strips;
      const int64_t column = item % strips * strip_width;
      const int64_t row = run % runs * run_length;
      FoldRows(x.dtype(), from + ((((run / runs * middle) + row) * inner) + column),
               std::min(run_length, middle - row), inner, std::min(strip_width, inner - column),
               to + ((run * inner) + column));
    }
  };
  c.ParallelFor(split.outer * runs * strips, run_length * strip_width, fold_strips);
  return result;
}

void Reducer::FoldRows(DType dtype, const void* rows, int64_t count, int64_t stride, int64_t width,
                       void* result) const {
  if (stride == 1) {
    fold_.run(rows, count, result);
    return;
  }
  const ConstElementPointer from(rows, dtype);
  const auto fold_in = [&](void* total, ConstElementPointer terms, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      combine_.run(total, 1, terms + (row * stride), 1, total, width);
    }
  };
  if (width < stride || count < 2 * kRowsPerBundle || width * DTypeSize(dtype) > kNarrowRowBytes) {
    CopyElements(dtype, rows, result, width);
    fold_in(result, from, 1, count);
    return;
  }
  // A narrow row is not worth a call, so neighbouring rows are taken as one.
  alignas(64) std::array<std::byte, kRowsPerBundle * kNarrowRowBytes> bundle;
  CopyElements(dtype, rows, bundle.data(), kRowsPerBundle * width);
  for (int64_t row = kRowsPerBundle; row < count; row += kRowsPerBundle) {
    combine_.run(bundle.data(), 1, from + (row * width), 1, bundle.data(),
                 std::min(kRowsPerBundle, count - row) * width);
  }
  CopyElements(dtype, bundle.data(), result, width);
  fold_in(result, {bundle.data(), dtype}, 1, kRowsPerBundle);
}

}  // namespace sluice::internal
