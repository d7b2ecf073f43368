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
  const std::vector<std::string> ops =
      OpsRunFor(Repeated(3, x, [&](const Output&, const Output& sum) {
        const auto after = graph.ControlDependencies({AssignAdd(v, x)});
        return AddN({sum, Exp(ReadVariable(v))});
      }));
  EXPECT_EQ(std::ranges::count(ops, "Exp"), 3);

  const Output zeros = Cast(x * 0, DType::kInt32);
  EXPECT_THAT(OpsRunFor(Repeated(0, zeros,
                                 [&](const Output&, const Output&) { return FloorDiv(1, zeros); })),
              Not(Contains("FloorDiv")));

  const Output column = Fed({3000, 1});
  const Output row = Fed({1, 3000});
  const auto outer = [&](const Output&, const Output& sum) { return sum + Sum(column * row); };
  EXPECT_THAT(OpsRunFor(Repeated(0, x, outer)), Not(Contains("Mul")));
}

TEST_F(Passes, KnowTheShapesThatALoopKeepsAndNoOthers) {
  const Output x = Fed({2});
  EXPECT_THAT(OpsRunFor(Repeated(2, x, [](const Output&, const Output& y) { return Tanh(y * y); })),
              Contains("_FusedElementwise"));

  // Each variable gets the shape of the one before it, and the first grows.
  for (const int count : {1, 3, 6}) {
    Values start(count, x);
    start.push_back(Const(graph, Int(0)));
    const Values ends = While(
        start, [](const Values& v) { return Less(v.back(), 100); },
        [&](const Values& v) {
          Values next = {Concat({v[0], x}, 0)};
          next.insert(next.end(), v.begin(), v.end() - 2);
          next.push_back(v.back() + AddOp("Size", {v[count - 1]}).output());
          return next;
        },
        {.shapes = std::vector(count + 1, PartialShape::Unknown())});
    EXPECT_THAT(OpsRunFor(ends[0]), Contains("Size"));
  }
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
