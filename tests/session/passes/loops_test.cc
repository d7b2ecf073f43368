// Passes that move work out of loops.
#include "tests/session/passes/fixture.h"

namespace sluice::testing {
namespace {

using Values = std::vector<Output>;

// What `turn(i, value)` makes of `start`, for each i below `turns`.
Output Repeated(const Operand& turns, const Output& start,
                const std::function<Output(const Output&, const Output&)>& turn) {
  return While(
      {Const(start.graph(), Int(0)), start}, [&](const Values& v) { return Less(v[0], turns); },
      [&](const Values& v) { return Values{v[0] + 1, turn(v[0], v[1])}; })[1];
}

TEST_F(Passes, ComputeWhatALoopDoesNotChangeOnlyOnce) {
  const Output x = Fed({2, 2});
  for (const int turns : {0, 1, 5}) {
    const std::vector<std::string> ops = OpsRunFor(Repeated(
        turns, x, [&](const Output&, const Output& sum) { return sum + MatMul(x, Exp(x)); }));
    EXPECT_EQ(std::ranges::count(ops, "MatMul"), 1);
  }
}

TEST_F(Passes, LeaveInALoopWhatItChangesOrWhatCouldFail) {
  const Output x = Fed({2});
  const Output v = ResourceVariable(graph, Weights({2}));
  const std::vector<std::string> ops = OpsRunFor(Repeated(3, x, [&](const Output&, const Output& sum) {
    const auto after = graph.ControlDependencies({AssignAdd(v, x)});
    return AddN({sum, Exp(ReadVariable(v))});
  }));
  EXPECT_EQ(std::ranges::count(ops, "Exp"), 3);

  const Output zeros = Cast(x * 0, DType::kInt32);
  EXPECT_THAT(OpsRunFor(Repeated(0, zeros, [&](const Output&, const Output&) { return FloorDiv(1, zeros); })),
              Not(Contains("FloorDiv")));
}

TEST_F(Passes, MultiplyAllInputsOfARecurrentLayerAtOnce) {
  const Output steps = AddOp("TensorListFromTensor", {Fed({6, 2, 3}), IntVector({2, 3})}).output();
  const Output weights = Weights({3, 4});
  const std::vector<std::string> ops =
      OpsRunFor(Repeated(6, Fed({2, 4}), [&](const Output& i, const Output& state) {
        const Output step = AddOp("TensorListGetItem", {steps, i, IntVector({2, 3})},
                                  {{"element_dtype", DType::kFloat}})
                                .output();
        return Tanh(MatMul(step, weights) + state);
      }));
  EXPECT_EQ(std::ranges::count(ops, "MatMul"), 1);
}

}  // namespace
}  // namespace sluice::testing
