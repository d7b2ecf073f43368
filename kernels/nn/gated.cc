// Kernels that take a stretch of elements through two loops while it is in the cache.
#include "core/registry/gates.h"
#include "kernels/kernel_kit.h"
#include "kernels/loops/loops.h"
#include "kernels/nn/registration.h"
#include "kernels/via_float.h"

namespace sluice::internal {
namespace {

constexpr int64_t kElementsInCache = 1024;

// Glu finds its gates and values in the two halves of each row, and GluSplit in two inputs.
class GluKernel final : public Kernel {
 public:
  explicit GluKernel(const Attrs& attrs)
      : activate_(FindLoop<UnaryLoop>(OpOfActivation(attrs), attrs.get<DType>("T"))),
        multiply_(FindLoop<BinaryLoop>("Mul", attrs.get<DType>("T"))),
        is_swapped_(attrs.get<bool>("swapped")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0));
    const bool is_split = c.num_inputs() == 2;
    const int64_t width = is_split ? y->size() : y->dim(-1);
    const int64_t stride = is_split ? width : c.input(0).dim(-1);
    const ConstElementPointer first = Elements(c.input(0));
    const ConstElementPointer second(is_split ? c.input(1).data() : first + width, y->dtype());
    const ConstElementPointer gates = is_swapped_ ? second : first;
    const ConstElementPointer values = is_swapped_ ? first : second;
    const ElementPointer results = MutableElements(*y);
    c.ParallelFor(y->size(), /*cost_per_item=*/4, [&](int64_t at, int64_t end) {
      for (int64_t length = 0; at < end; at += length) {
        length = std::min({kElementsInCache, width - (at % width), end - at});
        const int64_t source = (at / width * stride) + (at % width);
        activate_.run(gates + source, results + at, length);
        multiply_.run(results + at, 1, values + source, 1, results + at, length);
      }
    });
    return absl::OkStatus();
  }

 private:
  UnaryLoop activate_;
  BinaryLoop multiply_;
  bool is_swapped_;
};

class ScaleKernel final : public Kernel {
 public:
  explicit ScaleKernel(const Attrs& attrs)
      : multiply_(FindLoop<BinaryLoop>("Mul", attrs.get<DType>("T"))),
        add_(FindLoop<BinaryLoop>("Add", attrs.get<DType>("T"))),
        given_(Tensor::Vector<float>({attrs.get<float>("scale"), attrs.get<float>("bias")})) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor* const y, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    SLUICE_ASSIGN_OR_RETURN(const Tensor scale_and_bias, given_.Cast(y->dtype()));
    const ConstElementPointer xs = Elements(c.input(0));
    const ElementPointer ys = MutableElements(*y);
    c.ParallelFor(y->size(), /*cost_per_item=*/2, [&](int64_t at, int64_t end) {
      for (; at < end; at += kElementsInCache) {
        const int64_t length = std::min(kElementsInCache, end - at);
        multiply_.run(xs + at, 1, scale_and_bias.data(), 0, ys + at, length);
        add_.run(ys + at, 1, Elements(scale_and_bias) + 1, 0, ys + at, length);
      }
    });
    return absl::OkStatus();
  }

 private:
  BinaryLoop multiply_;
  BinaryLoop add_;
  Tensor given_;
};

}  // namespace

void RegisterGatedKernels(KernelRegistry& kernels) {
  for (const char* op : {"Glu", "GluSplit"}) kernels.Add(op, {}, ViaFloat(FactoryOf<GluKernel>()));
  kernels.Add("Scale", {}, ViaFloat(FactoryOf<ScaleKernel>()));
}

}  // namespace sluice::internal
