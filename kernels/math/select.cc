// Kernels that choose between two tensors by a condition.
#include "core/geometry/broadcast.h"
#include "core/geometry/strided_walk.h"
#include "kernels/kernel_kit.h"
#include "kernels/math/registration.h"

namespace sluice::internal {
namespace {

// With both values loaded first, the compiler can use vectors.
void ChooseInOrder(const bool* conditions, const float* if_true, const float* if_false,
                   float* chosen, int64_t count) {
  const auto* flags = reinterpret_cast<const uint8_t*>(conditions);
  for (int64_t i = 0; i < count; ++i) {
    const float yes = if_true[i];
    const float no = if_false[i];
    chosen[i] = flags[i] != 0 ? yes : no;
  }
}

template <typename T>
void Choose(const KernelContext& c, const StridedWalk& walk, Tensor& output) {
  const bool* conditions = Elements<bool>(c.input(0));
  const T* if_true = Elements<T>(c.input(1));
  const T* if_false = Elements<T>(c.input(2));
  T* chosen = MutableElements<T>(output);
  const StridedWalk::Offsets steps = walk.steps();
  c.ParallelFor(walk.size(), /*cost_per_item=*/4, [&](int64_t begin, int64_t end) {
    walk.ForEachRun(begin, end, [&](const StridedWalk::Offsets& at, int64_t length) {
      if constexpr (std::is_same_v<T, float>) {
        if (steps[0] == 1 && steps[1] == 1 && steps[2] == 1) {
          return ChooseInOrder(conditions + at[0], if_true + at[1], if_false + at[2],
                               chosen + at[3], length);
        }
      }
      for (int64_t i = 0; i < length; ++i) {
        // Choosing the address, not the value, leaves no branch to mispredict.
        const std::array sources = {if_false + at[2] + (i * steps[2]),
                                    if_true + at[1] + (i * steps[1])};
        chosen[at[3] + i] = *sources[conditions[at[0] + (i * steps[0])] ? 1 : 0];
      }
    });
  });
}

absl::Status SelectWith(KernelContext& c, const Shape& condition) {
  SLUICE_ASSIGN_OR_RETURN(Tensor* const output, c.AllocateOutput(0, {.may_reuse_inputs = {1, 2}}));
  const auto strides = [&](const Shape& shape) { return BroadcastStrides(shape, output->rank()); };
  const StridedWalk walk(output->shape().dims(),
                         {strides(condition), strides(c.input(1).shape()),
                          strides(c.input(2).shape()), strides(output->shape())});
  VisitDType(output->dtype(), kDataTypes, [&]<typename T>() { Choose<T>(c, walk, *output); });
  return absl::OkStatus();
}

// The condition lines up with the first axes, where broadcasting would line it up with the last.
absl::Status SelectRows(KernelContext& c) {
  Dims condition = c.input(0).shape().dims();
  condition.resize(c.input(1).rank(), 1);
  return SelectWith(c, Shape(std::move(condition)));
}

absl::Status SelectBroadcasting(KernelContext& c) { return SelectWith(c, c.input(0).shape()); }

}  // namespace

void RegisterSelectKernels(KernelRegistry& kernels) {
  kernels.Add("Select", SelectRows);
  kernels.Add("SelectV2", SelectBroadcasting);
}

}  // namespace sluice::internal
