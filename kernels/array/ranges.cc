// Kernels that sum, overwrite or compare whole stretches of a tensor.
#include <atomic>

#include "kernels/array/registration.h"
#include "kernels/blocks.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/reducer.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

class RepeatBackKernel final : public Kernel {
 public:
  explicit RepeatBackKernel(const Attrs& attrs)
      : sum_("Add", attrs.get<DType>("T")),
        multiples_(attrs.get<std::vector<int64_t>>("multiples")) {}

  absl::Status Compute(KernelContext& c) const override {
    const Shape& tile = c.output_shape(0);
    if (tile.num_elements() == 0) return c.AllocateOutput(0).status();
    // Each axis splits into which tile, and where in it.
    Dims split;
    AxisSet tiles;
    for (int axis = 0; axis < tile.rank(); ++axis) {
      if (multiples_[axis] > 1) {
        tiles.set(split.size());
        split.push_back(multiples_[axis]);
      }
      if (tile.dim(axis) > 1) split.push_back(tile.dim(axis));
    }
    SLUICE_ASSIGN_OR_RETURN(const Tensor x, c.input(0).Reshaped(Shape(split)));
    return SetOutput(c, 0, sum_.Reduce(c, x, tiles, tile));
  }

 private:
  Reducer sum_;
  std::vector<int64_t> multiples_;
};

absl::Status SetRangeOfElements(KernelContext& c) {
  const auto offset = AttrOf<int64_t>(c, "offset");
  const int64_t end = offset + c.input(1).size();
  SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
  const auto copy = [&](const Tensor& from, int64_t first, int64_t to, int64_t count) {
    CopyBlock(c, {count}, from, {{1}, first}, *y, {{1}, to});
  };
  if (y->data() != c.input(0).data()) {
    copy(c.input(0), 0, 0, offset);
    copy(c.input(0), end, end, y->size() - end);
  }
  copy(c.input(1), 0, offset, end - offset);
  return absl::OkStatus();
}

template <typename T>
class CountEqualKernel final : public Kernel {
 public:
  absl::Status Compute(KernelContext& c) const override {
    const T* const a = Elements<T>(c.input(0));
    const T* const b = Elements<T>(c.input(1));
    std::atomic<int64_t> total = 0;
    c.ParallelFor(c.input(0).size(), 1, [&](int64_t begin, int64_t end) {
      int32_t count = 0;  // A piece is short.
      for (int64_t i = begin; i < end; ++i) count += a[i] == b[i] ? 1 : 0;
      total += count;
    });
    return SetOutput(c, 0, Tensor::Scalar(total.load()));
  }
};

}  // namespace

void RegisterRangeKernels(KernelRegistry& kernels) {
  kernels.Add("RepeatBack", {}, ViaFloat(FactoryOf<RepeatBackKernel>()));
  kernels.Add("SetRange", SetRangeOfElements);
  kernels.Add<CountEqualKernel>("CountEqual", Types<int32_t, int64_t>());
}

}  // namespace sluice::internal
