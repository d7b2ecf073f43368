#include <chrono>
#include <mutex>
#include <stdexcept>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// A place where a Take waits for a Put, as at a queue.
class Handoff {
 public:
  void Take(KernelContext& c, Done done) {
    const std::scoped_lock lock(mutex_);
    taker_ = &c;
    done_ = std::move(done);
    Deliver();
  }
  void Put(const Tensor& value) {
    const std::scoped_lock lock(mutex_);
    value_ = value.Clone().value();
    Deliver();
  }
  void Cancel() {
    const std::scoped_lock lock(mutex_);
    if (done_) std::exchange(done_, {})(absl::CancelledError("nothing was put"));
  }

 private:
  void Deliver() {
    if (!done_ || !value_.has_value()) return;
    taker_->SetOutput(0, std::exchange(value_, {}));
    std::exchange(done_, {})(absl::OkStatus());
  }

  std::mutex mutex_;
  Tensor value_;
  KernelContext* taker_ = nullptr;
  Done done_;
};

Handoff& TheHandoff() {
  static Handoff handoff;
  return handoff;
}

class TakeKernel final : public AsyncKernel {
 public:
  void Start(KernelContext& c, Done done) const override {
    if (c.input(0).scalar<int32_t>() < 0) throw std::runtime_error("no luck");
    TheHandoff().Take(c, std::move(done));
  }
  void Cancel(const KernelContext& /*c*/) const override { TheHandoff().Cancel(); }
};

class AsyncKernels : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (GlobalOps().Find("Take") != nullptr) return;
    GlobalOps().Add(
        {.name = "Take", .inputs = {"x: int32"}, .outputs = {"y: int32"}, .is_stateful = true});
    GlobalOps().Add({.name = "Put", .inputs = {"x: int32"}, .is_stateful = true});
    GlobalKernels().Add<TakeKernel>("Take");
    GlobalKernels().Add("Put", [](KernelContext& c) {
      TheHandoff().Put(c.input(0));
      return absl::OkStatus();
    });
  }

  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kInt32);
  const Output taken = graph.Named("take").AddOp("Take", {x}).output();
};

TEST_F(AsyncKernels, HoldNoThreadSoOneIsEnoughInEitherOrder) {
  const Output y = taken + 1;
  const Operation soon = AddOp("Put", {x});
  const Operation late = AddOp("Put", {(x * 3) - (x * 2)});
  for (const int threads : {1, 2}) {
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.threads = threads}));
    for (int i = 0; i < 20; ++i) {
      EXPECT_THAT(session.Run({{x, Int(i)}}, {y}, {i % 2 == 0 ? soon : late}),
                  IsOkAndHolds(ElementsAre(TensorEq(Int(i + 1)))));
    }
  }
}

TEST_F(AsyncKernels, AreCancelledByATimeoutOrByAFailureElsewhere) {
  const Output ratio = AddOp("Div", {1, x - x}).output();
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.timeout = std::chrono::milliseconds(200)}));
  EXPECT_THAT(session.Run({{x, Int(1)}}, {taken}), FailsWith("longer than its timeout"));
  EXPECT_THAT(session.Run({{x, Int(1)}}, {ratio, taken}), FailsWith("it divides"));
  EXPECT_THAT(session.Run({{x, Int(1)}}, {taken, ratio}), FailsWith("it divides"));
}

TEST_F(AsyncKernels, ReportTheirErrorsUnderTheirNodesName) {
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  EXPECT_THAT(session.Run({{x, Int(-1)}}, {taken}), FailsWith("'take' (Take): exception: no luck"));
  TheHandoff().Put(Tensor::Scalar(1.0F));
  EXPECT_THAT(session.Run({{x, Int(1)}}, {taken}),
              FailsWith("'take' (Take): its kernel did not set output 0"));
}

}  // namespace
}  // namespace sluice::testing
