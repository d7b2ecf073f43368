// If and While in the builder.
#include "sluice/graph_io.h"
#include "sluice/layers.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Values = std::vector<Output>;

Output ScalarIn(const GraphBuilder& graph, float value) {
  return Const(graph, Tensor::Scalar(value));
}

// Applies `step` to `start` so many times.
Output Repeat(int times, const Output& start, const std::function<Output(const Output&)>& step) {
  return While(
      {Const(start.graph(), Int(0)), start}, [&](const Values& v) { return Less(v[0], times); },
      [&](const Values& v) { return Values{v[0] + 1, step(v[1])}; })[1];
}

TEST(BuilderIf, RunsOnlyTheBranchThatIsTaken) {
  const GraphBuilder graph;
  const Output i = Placeholder(graph, DType::kInt32, {});
  const Output table = Const(graph, Floats({2}, {5, 6}));
  const Output y =
      If(Less(i, 2), [&] { return Gather(table, i); }, [&] { return ScalarIn(graph, -1); });
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_OK_AND_ASSIGN(const Plan plan, session.Compile({.feeds = {i}, .fetches = {y}}));
  EXPECT_THAT(plan.Run({Int(1)}), IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(6.0F)))));
  EXPECT_THAT(plan.Run({Int(7)}), IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(-1.0F)))));
}

TEST(BuilderIf, KnowsWhatTheShapesOfBothBranchesHaveInCommon) {
  const GraphBuilder graph;
  const Output a = Placeholder(graph, DType::kFloat, {2, 3});
  const Output b = Placeholder(graph, DType::kFloat, {4, 3});
  const Values results = If(
      Placeholder(graph, DType::kBool), [&] { return Values{a, -a}; },
      [&] { return Values{b, a}; });
  EXPECT_EQ(results[0].shape(), PartialShape({kUnknownDim, 3}));
  EXPECT_EQ(results[1].shape(), PartialShape({2, 3}));
}

TEST(BuilderIf, GradientMatchesFiniteDifferencesInEitherBranch) {
  for (const bool taken : {false, true}) {
    const auto choose = [&](absl::Span<const Output> x) {
      return If(
          Const(x[0].graph(), Tensor::Scalar(taken)), [&] { return Tanh(x[0] * x[1]); },
          [&] { return Square(x[0]); });
    };
    EXPECT_TRUE(GradientIsCorrect(choose, {Random<double>({3}), Random<double>({3})}));
  }
}

TEST(BuilderWhile, CountsTheStepsOfCollatzWithAnIfInside) {
  const GraphBuilder graph;
  const Values last = While(
      {Const(graph, Int(6)), Const(graph, Int(0))},
      [](const Values& v) { return Greater(v[0], 1); },
      [](const Values& v) {
        const Output next =
            If(Equal(FloorMod(v[0], 2), 0), [&] { return v[0] / 2; }, [&] { return 3 * v[0] + 1; });
        return Values{next, v[1] + 1};
      });
  EXPECT_THAT(Evaluate(last[1]), Gives(Int(8)));  // 6 3 10 5 16 8 4 2 1
}

TEST(BuilderWhile, GivesTheInitialValuesIfItNeverTurns) {
  const GraphBuilder graph;
  EXPECT_THAT(Evaluate(Repeat(0, ScalarIn(graph, 3), Square)), Gives(Tensor::Scalar(3.0F)));
}

TEST(BuilderWhile, GradientReachesWhatNestedBodiesUseFromOutside) {
  const auto nested = [](absl::Span<const Output> x) {
    return Repeat(2, x[0], [&](const Output& outer) {
      return Repeat(3, outer, [&](const Output& inner) {
        return If(
            Greater(Sum(inner), 0), [&] { return Tanh(inner * x[1]); },
            [&] { return inner + outer * x[1]; });
      });
    });
  };
  for (const double start : {-0.9, 0.9}) {
    EXPECT_TRUE(GradientIsCorrect(
        nested, {Tensor::Vector<double>({start, start / 2}), Tensor::Vector<double>({0.7, 0.4})}));
  }
}

TEST(BuilderWhile, TrainsAVariableOfEitherKindThatItsBodyMakes) {
  for (const auto make : {Variable, ResourceVariable}) {
    const GraphBuilder graph;
    const Output cube = Repeat(3, ScalarIn(graph, 1), [&](const Output& y) {
      return y * ReadVariable(make(graph.Named("w"), ScalarIn(graph, 1.5)));
    });
    const Operation step = Minimize(Square(cube - 8), GradientDescent{.learning_rate = 0.002});
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
    for (int i = 0; i < 60; ++i) ASSERT_THAT(session.Run({}, {}, {step}), IsOk());
    EXPECT_THAT(session.ValueOf("w"), GivesNear(Tensor::Scalar(2.0F)));
  }
}

TEST(BuilderWhile, TakesTheStepsOfAnOptimizerInOneRun) {
  const GraphBuilder graph;
  const Output w = ResourceVariable(graph, ScalarIn(graph, 0));
  const Output end = Repeat(3, ScalarIn(graph, 0), [&](const Output& unchanged) {
    Minimize(Square(ReadVariable(w) - 8), GradientDescent{.learning_rate = 0.25});
    return unchanged;
  });
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({}, {end}), IsOk());
  EXPECT_THAT(session.ValueOf(w), Gives(Tensor::Scalar(7.0F)));  // Each step goes half of the way.
}

TEST(BuilderWhile, TakesLayersThatNeedToKnowShapes) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {kUnknownDim, 4});
  const Output state = Repeat(2, x, [&](const Output& h) { return Dense(graph, h, 4); });
  const Output y = Dense(graph, state, 3);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_OK_AND_ASSIGN(const auto fetched, session.Run({{x, Random<float>({5, 4})}}, {y}));
  EXPECT_EQ(fetched[0].shape(), Shape({5, 3}));
}

TEST(BuilderWhile, MakesTheChangesThatNoResultNeeds) {
  const GraphBuilder graph;
  const Output sum = ResourceVariable(graph, ScalarIn(graph, 0));
  const Output end = Repeat(5, ScalarIn(graph, 1), [&](const Output& y) {
    const auto add = [&] {
      AssignAdd(sum, y);
      return y;
    };
    If(Greater(y, 2), add, [&] { return y; });
    return y + 1;
  });
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({}, {end}), IsOk());
  EXPECT_THAT(session.ValueOf(sum), Gives(Tensor::Scalar(3.0F + 4 + 5)));
}

TEST(BuilderWhile, WaitsForTheControlInputsOfItsBody) {
  const GraphBuilder graph;
  const Output w = ResourceVariable(graph, ScalarIn(graph, 1));
  const Operation set = Assign(w, 10);
  const Output total = Repeat(2, ScalarIn(graph, 0), [&](const Output& y) {
    const auto after = graph.ControlDependencies({set});
    return y + ReadVariable(w);
  });
  EXPECT_THAT(Evaluate(total), Gives(Tensor::Scalar(20.0F)));
}

TEST(BuilderWhile, LetsAShapeChangeOnlyIfItIsToldSo) {
  const auto doubled = [](const PartialShape& start, const WhileOptions& options) {
    const GraphBuilder graph;
    const Output x =
        AddOp("PlaceholderWithDefault", {Const(graph, IntVector({1}))}, {{"shape", start}})
            .output();
    const Values last = While(
        {x}, [](const Values& v) { return Less(SizeOf(v[0]), 4); },
        [](const Values& v) { return Values{Concat({v[0], v[0]}, 0)}; }, options);
    return Evaluate(last[0]);
  };
  EXPECT_THAT(doubled({1}, {}), FailsWith("value 0 must have shape [1] in all iterations"));
  EXPECT_THAT(doubled({1}, {.shapes = {{kUnknownDim}}}), Gives(IntVector({1, 1, 1, 1})));
  EXPECT_THAT(doubled({kUnknownDim}, {}), Gives(IntVector({1, 1, 1, 1})));
}

TEST(BuilderWhile, IsSavedAsALoopThatLoadsAndDifferentiates) {
  const GraphBuilder graph;
  const Output x = ScalarIn(graph.Named("x"), 2);
  Identity(graph.Named("y"), Repeat(2, x, [&](const Output& y) { return y * x; }));
  ASSERT_OK_AND_ASSIGN(const Graph built, graph.Build());
  EXPECT_EQ(std::ranges::count(built.nodes(), "Mul", &Node::op), 0);

  const GraphBuilder loaded(ParseGraph(SerializeGraph(built, GraphFormat::kText).value()).value());
  const Gradient slope = AddGradients(loaded.FindOutput("y"), {loaded.FindOutput("x")})[0];
  EXPECT_THAT(Evaluate(slope.values), Gives(Tensor::Scalar(12.0F)));  // Of x^3.
}

TEST(BuilderFlow, SaysWhatIsWrongWithACallback) {
  const auto fault = [](const std::function<void(const Output& x, const Output& yes)>& build) {
    const GraphBuilder graph;
    build(ScalarIn(graph, 1), Const(graph, Tensor::Scalar(true)));
    return graph.status();
  };
  EXPECT_THAT(
      fault([](const Output& x, const Output&) { If(x, [&] { return x; }, [&] { return x; }); }),
      FailsWith("must be a scalar bool"));
  EXPECT_THAT(fault([](const Output& x, const Output& yes) {
                If(yes, [&] { return x; }, [&] { return yes; });
              }),
              FailsWith("one branch gives float32 and the other bool"));
  EXPECT_THAT(fault([](const Output& x, const Output& yes) {
                Repeat(1, x, [&](const Output&) { return yes; });
              }),
              FailsWith("its body gives int32 and bool"));
  EXPECT_THAT(fault([](const Output& x, const Output&) {
                Output escaped;
                Repeat(1, x, [&](const Output& y) { return escaped = -y; });
                Square(escaped);
              }),
              FailsWith("'Neg' was made in a branch or a loop"));
  EXPECT_THAT(fault([](const Output& x, const Output&) {
                Repeat(1, x, [&](const Output& y) { return Variable(x.graph(), y); });
              }),
              FailsWith("its first value cannot depend on the loop's values"));
  EXPECT_THAT(fault([](const Output& x, const Output&) {
                const Output w = Variable(x.graph(), x);
                Repeat(1, x, [&](const Output& y) { return Assign(w, y).output(); });
              }),
              FailsWith("Make that a ResourceVariable"));
}

}  // namespace
}  // namespace sluice::testing
