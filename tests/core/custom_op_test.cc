// The example of docs/custom-ops.md, and what becomes of ops that are written wrongly.
#include <cmath>
#include <stdexcept>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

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

void RegisterSoftClip() {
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

TEST(SoftClip, StaysWithinItsLimit) {
  RegisterSoftClip();
  EXPECT_THAT(RunOp("SoftClip", {Tensor::Vector<float>({0, 99})}, {{"limit", 2.0}}),
              IsOkAndHolds(TensorNear<float>({2}, {0, 2})));
  EXPECT_TRUE(GradientIsCorrect("SoftClip", {Random<double>({2, 3})}, {{"limit", 2.0}}));
}

absl::StatusOr<Tensor> RunWithKernel(absl::Status (*compute)(KernelContext&)) {
  OpRegistry ops;
  KernelRegistry kernels;
  ops.Add({.name = "Mine", .outputs = {"y: float"}});
  if (compute != nullptr) kernels.Add("Mine", compute);
  return RunOp("Mine", {}, {}, {.ops = &ops, .kernels = &kernels});
}

TEST(CustomOp, GetsAnErrorForEachMistakeOfItsKernel) {
  EXPECT_THAT(RunWithKernel(nullptr), FailsWith("Mine"));
  EXPECT_THAT(RunWithKernel([](KernelContext&) { return absl::OkStatus(); }),
              FailsWith("did not set output 0"));
  EXPECT_THAT(RunWithKernel([](KernelContext& c) { return c.AllocateOutput(0).status(); }),
              FailsWith("must call AllocateOutputOfShape"));
  EXPECT_THAT(RunWithKernel([](KernelContext&) -> absl::Status { throw std::range_error("oops"); }),
              FailsWith("node 'Mine' (Mine): exception: oops"));
}

TEST(OpRegistry, RefusesASignatureThatItCannotRead) {
  for (const OpSpec& spec :
       {OpSpec{.name = "Mine", .inputs = {"x"}}, OpSpec{.name = "Mine", .inputs = {"x: T"}},
        OpSpec{.name = "Mine", .attrs = {"n: int = many"}}}) {
    OpRegistry ops;
    ops.Add(spec);
    EXPECT_THAT(ops.status(), FailsWith("Mine"));
    EXPECT_THAT(ops.names(), IsEmpty());
  }
}

TEST(OpRegistry, HasReadEveryBuiltInOp) { EXPECT_THAT(GlobalOps().status(), IsOk()); }

}  // namespace
}  // namespace sluice::testing
