#include <absl/strings/match.h>

#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

absl::StatusOr<std::vector<Tensor>> Train(const Operation& step, int count,
                                          std::vector<Name> fetches) {
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(step.graph()));
  for (int i = 0; i < count; ++i) SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {step}));
  return session.Run({}, std::move(fetches));
}

TEST(Minimize, FitsALine) {
  for (const auto declare : {Variable, ResourceVariable}) {
    const GraphBuilder graph;
    const Output slope = ReadVariable(declare(graph, Zeros(graph, {})));
    const Output offset = ReadVariable(declare(graph, Zeros(graph, {})));
    const Output error = slope * Floats({3}, {-1, 0, 2}) + offset - Floats({3}, {-1, 2, 8});
    EXPECT_THAT(Train(Minimize(Mean(Square(error)), GradientDescent{0.2}), 100, {slope, offset}),
                IsOkAndHolds(ElementsAre(TensorNear<float>({}, {3}), TensorNear<float>({}, {2}))));
  }
}

TEST(Minimize, ComputesEveryGradientBeforeAnyUpdate) {
  const GraphBuilder graph;
  const Output a = Variable(graph, Const(graph, Floats({}, {2})));
  const Output b = Variable(graph, Const(graph, Floats({}, {3})));
  EXPECT_THAT(Train(Minimize(a * b, GradientDescent{1}), 1, {a, b}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {-1}), TensorEq<float>({}, {1}))));
}

TEST(Minimize, TakesTheSameStepsSparselyAsDensely) {
  const auto train = [](auto declare, const auto& optimizer, bool is_sparse) {
    const GraphBuilder graph;
    const Output table = declare(graph, Const(graph, Floats({3, 2}, {1, 2, 3, 4, 5, 6})));
    const Output rows = Gather(is_sparse ? table : ReadVariable(table) * 1, {2, 0, 2});
    const Output value = ReadVariable(table);
    const Operation step = Minimize(Sum(Square(rows)), optimizer);
    const Graph built = graph.Build().value();
    const auto is_sparse_update = [](const Node& node) {
      return node.op.ends_with("ScatterSub") || absl::StrContains(node.op, "SparseApply");
    };
    EXPECT_EQ(std::ranges::any_of(built.nodes(), is_sparse_update), is_sparse);
    return Train(step, 3, {value}).value().front();
  };
  for (const auto declare : {Variable, ResourceVariable}) {
    const auto check = [&](const auto& optimizer) {
      EXPECT_THAT(train(declare, optimizer, true), TensorNear(train(declare, optimizer, false)));
    };
    check(GradientDescent{0.1});
    check(Momentum{.learning_rate = 0.1, .use_nesterov = true});
    check(Adagrad{0.1});
    check(RMSProp{.learning_rate = 0.1, .momentum = 0.5});
    check(Adam{0.1});
    check(GradientDescent{0.1, {.value = 9, .norm = 10}});
  }
}

// With a constant gradient, the corrected averages are exact from the first step on.
TEST(Minimize, MovesByTheLearningRateInEachStepOfAdam) {
  const GraphBuilder graph;
  const Output x = Variable(graph, Zeros(graph, {2}));
  EXPECT_THAT(Train(Minimize(Sum(x * Floats({2}, {50, -2})), Adam{0.1}), 3, {x}),
              IsOkAndHolds(ElementsAre(TensorNear<float>({2}, {-0.3, 0.3}, {.relative = 1e-4}))));
}

TEST(Minimize, ClipsGradientsWhoseSquaresWouldOverflow) {
  const GraphBuilder graph;
  const Output w = Variable(graph, Zeros(graph, {2}));
  const Operation step =
      Minimize(Sum(w * Floats({2}, {-3e30, -4e30})), GradientDescent{1, {.global_norm = 5}});
  EXPECT_THAT(Train(step, 1, {w}), IsOkAndHolds(ElementsAre(TensorNear<float>({2}, {3, 4}))));
}

TEST(Minimize, ClipsEachElementEachVariableOrAllTogether) {
  const auto step = [](const Clipping& clip) {
    const GraphBuilder graph;
    const Output a = Variable(graph, Zeros(graph, {2}));
    const Output b = Variable(graph, Zeros(graph, {1}));
    const Output both = Concat({a, b}, 0);
    return Train(Minimize(Sum(both * Floats({3}, {-3, -4, -12})), GradientDescent{1, clip}), 1,
                 {both});
  };
  const auto moves_by = [](absl::Span<const float> expected) {
    return IsOkAndHolds(ElementsAre(TensorNear<float>({3}, expected)));
  };
  EXPECT_THAT(step({.value = 3.5}), moves_by({3, 3.5, 3.5}));
  EXPECT_THAT(step({.norm = 6}), moves_by({3, 4, 6}));
  EXPECT_THAT(step({.global_norm = 6.5}), moves_by({1.5, 2, 6}));
  EXPECT_THAT(step({.norm = 0}), FailsWith("must be positive"));
}

TEST(Schedule, GivesTheRateForEachStep) {
  const GraphBuilder graph;
  const Output steps = Const(graph, IntVector({0, 1, 2, 4, 9}));
  EXPECT_THAT(Evaluate(ExponentialDecay(
                  steps, {.initial = 16, .factor = 0.5, .steps = 2, .staircase = true})),
              GivesNear(Floats({5}, {16, 16, 8, 4, 1})));
  EXPECT_THAT(Evaluate(CosineDecay(steps, {.peak = 8, .steps = 6, .warmup_steps = 2, .end = 2})),
              GivesNear(Floats({5}, {0, 4, 8, 5, 2})));
}

TEST(Schedule, AdvancesOnceInEachTrainingStep) {
  const GraphBuilder graph;
  const Output x = Variable(graph, Zeros(graph, {}));
  const Output rate = PiecewiseConstant(StepCounter(graph), {1}, {10, 1});
  EXPECT_THAT(Train(Minimize(-x, GradientDescent{rate}), 3, {x}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {21}))));
}

TEST(StepCounter, HasASharedNameOfItsOwnSinceTensorFlowWouldMergeThoseWithout) {
  const GraphBuilder graph;
  const auto scope = graph.NameScope("a");
  for (const char* name : {"a/step", "a/step_1"}) {
    const Operation handle = StepCounter(graph).operation().input(0).operation();
    EXPECT_EQ(handle.name(), name);
    EXPECT_EQ(handle.attrs().get<std::string>("shared_name"), name);
  }
}

TEST(Minimize, RejectsAListedVariableWithNoPathToTheLoss) {
  const GraphBuilder graph;
  const Output used = Variable(graph, Zeros(graph, {}));
  const Output unused = Variable(graph.Named("unused"), Zeros(graph, {}));
  Minimize(Square(used), GradientDescent{1}, {used, unused});
  EXPECT_THAT(graph.status(), FailsWith("variable 'unused' has no path"));
}

TEST(Minimize, NamesTheNodeThatKeepsAGradientFromAListedVariable) {
  const GraphBuilder graph;
  const Output x = Variable(graph, Zeros(graph, {}));
  Minimize(Square(AddOp("Floor", {-x}).output()), GradientDescent{1}, {x});
  EXPECT_THAT(graph.status(), FailsWith("node 'Floor' (Floor) passes none"));
}

TEST(Minimize, TrainsAVariableOnceThoughTwoNodesDeclareIt) {
  const GraphBuilder graph;
  const Output first = ResourceVariable(graph.Named("w"), Const(graph, Floats({}, {5})));
  const Output second = graph.AddOp("VarHandleOp", {}, first.operation().attrs()).output();
  const Output loss = 2 * ReadVariable(first) + 3 * ReadVariable(second);
  EXPECT_THAT(Evaluate(AddGradients(loss, {first})[0].values), Gives(Floats({}, {5})));
  // Adam's first step is its learning rate.
  EXPECT_THAT(Train(Minimize(loss, Adam{1}), 1, {ReadVariable(first)}),
              IsOkAndHolds(ElementsAre(TensorNear<float>({}, {4}))));
}

TEST(Minimize, LeavesMovingStatisticsAloneUnlessTheyAreListed) {
  const GraphBuilder graph;
  const Output gamma = Variable(graph.Named("bn/gamma"), Zeros(graph, {}));
  const Output variance = Variable(graph.Named("bn/moving_variance"), Zeros(graph, {}));
  const Output loss = gamma + variance;
  EXPECT_THAT(Train(Minimize(loss, GradientDescent{1}), 1, {gamma, variance}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {-1}), TensorEq<float>({}, {0}))));
  EXPECT_THAT(Train(Minimize(loss, GradientDescent{1}, {variance}), 1, {gamma, variance}),
              IsOkAndHolds(ElementsAre(TensorEq<float>({}, {0}), TensorEq<float>({}, {-1}))));
}

TEST(Minimize, WarnsOfTheVariablesThatNothingWillChange) {
  const GraphBuilder graph;
  const auto variable = [&](const char* name) {
    return Variable(graph.Named(name), Zeros(graph, {}));
  };
  variable("forgotten");
  AssignAdd(variable("average"), 1);
  const Output loss = variable("trained") * StopGradient(variable("held"));
  ::testing::internal::CaptureStderr();
  Minimize(loss, Adam{});
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("to 1 variable, which will not be trained: 'forgotten'."));
}

}  // namespace
}  // namespace sluice::testing
