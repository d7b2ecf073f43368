#include "soft_clip.h"

#include <cmath>

#include <sluice/kernel.h>
#include <sluice/op.h>
#include <sluice/ops.h>

namespace soft_clip {
namespace {

using namespace sluice;  // NOLINT(google-build-using-namespace)

template <typename T>
class SoftClipKernel final : public Kernel {
 public:
  explicit SoftClipKernel(const Attrs& attrs) : limit_(attrs.get<float>("limit")) {}

  absl::Status Compute(KernelContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor * output, c.AllocateOutput(0, {.may_reuse_inputs = {0}}));
    const absl::Span<const T> x = c.input(0).values<T>();
    const absl::Span<T> y = output->mutable_values<T>();
    c.ParallelFor(output->size(), /*cost_per_item=*/20, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) y[i] = limit_ * std::tanh(x[i] / limit_);
    });
    return absl::OkStatus();
  }

 private:
  T limit_;
};

}  // namespace

void Register() {
  GlobalOps().Add({
      .name = "SoftClip",
      .inputs = {"x: T"},
      .outputs = {"y: T"},
      .attrs = {"T: {float, double}", "limit: float = 1"},
      .shape = [](ShapeContext& c) { return c.set_output(0, c.input(0)); },
      .gradient = [](const GradientContext& c) -> Gradients {
        return {c.upstream() * (1 - Square(c.output() / c.attr<float>("limit")))};
      },
  });
  GlobalKernels().Add<SoftClipKernel>("SoftClip", Types<float, double>());
}

}  // namespace soft_clip
