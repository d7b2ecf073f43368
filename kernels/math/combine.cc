#include "kernels/math/combine.h"

#include "core/geometry/broadcast.h"
#include "core/geometry/strided_walk.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"

namespace sluice::internal {

BinaryLoop UpdatingLoop(const char* binary_op, DType dtype) {
  if (binary_op != nullptr) {
    return FindLoop<BinaryLoop>(dtype == DType::kBool ? "LogicalOr" : binary_op, dtype);
  }
  BinaryLoop loop = {};
  VisitDType(dtype, kDataTypes, [&]<typename T>() {
    loop.run = [](const void* /*x*/, int64_t /*x_step*/, const void* y, int64_t y_step, void* z,
                  int64_t count) { CopyLoopFor(kDTypeOf<T>)(y, y_step, z, 1, count); };
  });
  return loop;
}

absl::StatusOr<Tensor> Conjugated(Tensor x) {
  if (!IsComplex(x.dtype())) return x;
  SLUICE_ASSIGN_OR_RETURN(Tensor conjugate, x.Clone());
  VisitDType(x.dtype(), kComplexTypes, [&]<typename T>() {
    for (T& value : conjugate.mutable_values<T>()) value = std::conj(value);
  });
  return conjugate;
}

absl::Status CheckSecondOperand(const BinaryLoop& loop, const Tensor& y) {
  const char* problem = loop.check_y == nullptr ? nullptr : loop.check_y(y.data(), y.size());
  return problem == nullptr ? absl::OkStatus() : absl::InvalidArgumentError(problem);
}

void Combine(const KernelContext& c, const BinaryLoop& loop, const Tensor& x, const Tensor& y,
             Tensor& z) {
  const ConstElementPointer xs = Elements(x);
  const ConstElementPointer ys = Elements(y);
  const ElementPointer zs = MutableElements(z);
  const auto is_flat = [&](const Tensor& t) { return t.size() == z.size() || t.size() == 1; };
  if (is_flat(x) && is_flat(y)) {
    const int64_t x_step = x.size() == 1 ? 0 : 1;
    const int64_t y_step = y.size() == 1 ? 0 : 1;
    c.ParallelFor(z.size(), 1, [&](int64_t begin, int64_t end) {
      loop.run(xs + (begin * x_step), x_step, ys + (begin * y_step), y_step, zs + begin,
               end - begin);
    });
    return;
  }
  const StridedWalk walk(z.shape().dims(), {BroadcastStrides(x.shape(), z.rank()),
                                            BroadcastStrides(y.shape(), z.rank()),
                                            BroadcastStrides(z.shape(), z.rank())});
  const StridedWalk::Offsets steps = walk.steps();
  c.ParallelFor(walk.size(), 1, [&](int64_t begin, int64_t end) {
    walk.ForEachRun(begin, end, [&](const StridedWalk::Offsets& at, int64_t length) {
      loop.run(xs + at[0], steps[0], ys + at[1], steps[1], zs + at[2], length);
    });
  });
}

void CombineRows(const KernelContext& c, const BinaryLoop& loop, void* table, int64_t row_size,
                 const Indices& rows, const Tensor& updates) {
  const ElementPointer targets(table, updates.dtype());
  const ConstElementPointer sources = Elements(updates);
  const int64_t step = updates.rank() == 0 ? 0 : 1;
  ForEachUpdate(c, rows, row_size, [&](int64_t i) {
    void* row = targets + (rows[i] * row_size);
    loop.run(row, 1, sources + (i * row_size * step), step, row, row_size);
  });
}

}  // namespace sluice::internal
