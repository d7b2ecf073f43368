// Gradients of loops: of While nodes, and of the frames that TensorFlow 1 writes.
#include "core/flow/lower.h"
#include "sluice/graph_io.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Tensors = std::vector<Output>;

// Applies `step` to `start` for each turn from 0 to `turns` - 1.
Output Fold(int turns, const Output& start,
            const std::function<Output(const Output& y, const Output& turn)>& step) {
  return While(
      {Const(start.graph(), Int(0)), start}, [&](const Tensors& v) { return Less(v[0], turns); },
      [&](const Tensors& v) { return Tensors{v[0] + 1, step(v[1], v[0])}; })[1];
}

Output Number(const GraphBuilder& graph, float value) {
  return Const(graph, Tensor::Scalar(value));
}

// Each test runs on the loops as they were built, and on the frames that they are lowered to.
class LoopGradient : public ::testing::TestWithParam<internal::Loops> {
 protected:
  // Fetches y and its gradient by each of `xs`, and then the values of `variables`.
  static absl::StatusOr<std::vector<Tensor>> Differentiate(const Output& y, const Tensors& xs,
                                                           const Tensors& variables = {},
                                                           const SessionOptions& options = {}) {
    const Operation init = InitializeVariables(y.graph());
    SLUICE_ASSIGN_OR_RETURN(const Graph built, y.graph().Build());
    const GraphBuilder graph(internal::Lower(built, GlobalOps(), GetParam()));
    Tensors sources;
    for (const Output& x : xs) sources.push_back(graph.FindOutput(x.name()));
    const Gradients gradients = AddGradients(graph.FindOutput(y.name()), sources);
    std::vector<Name> fetches = {y};
    for (size_t i = 0; i < xs.size(); ++i) fetches.emplace_back(ToDense(gradients[i], sources[i]));

    SLUICE_ASSIGN_OR_RETURN(const Graph derived, graph.Build());
    SLUICE_ASSIGN_OR_RETURN(const std::string file, SerializeGraph(derived, GraphFormat::kBinary));
    SLUICE_ASSIGN_OR_RETURN(Graph loaded, ParseGraph(file));
    SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(std::move(loaded), options));
    SLUICE_RETURN_IF_ERROR(session.Run({}, {}, {init}));
    SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> values, session.Run({}, fetches));
    for (const Output& variable : variables) {
      SLUICE_ASSIGN_OR_RETURN(values.emplace_back(), session.ValueOf(variable));
    }
    return values;
  }
};

INSTANTIATE_TEST_SUITE_P(OfEitherKind, LoopGradient,
                         ::testing::Values(internal::Loops::kKeep, internal::Loops::kLower));

auto AreNumbers(const std::vector<float>& numbers) {
  std::vector<::testing::Matcher<const Tensor&>> matchers;
  matchers.reserve(numbers.size());
  for (const float number : numbers) matchers.emplace_back(TensorNear(Tensor::Scalar(number)));
  return IsOkAndHolds(::testing::ElementsAreArray(matchers));
}

TEST_P(LoopGradient, PassesThroughInnerLoopsAndBranches) {
  const GraphBuilder graph;
  const Output x = Number(graph, 2);
  const Output w = Number(graph, 3);
  // The even turns multiply by w^turn, and the odd one squares: y = x^2 w^2.
  const Output y = Fold(3, x, [&](const Output& outer, const Output& turn) {
    const auto power = [&] {
      return While(
          {0 * turn, outer}, [&](const Tensors& v) { return Less(v[0], turn); },
          [&](const Tensors& v) { return Tensors{v[0] + 1, v[1] * w}; })[1];
    };
    return If(Equal(turn, 1), [&] { return Square(outer + 0); }, power);
  });
  EXPECT_THAT(Differentiate(y, {x, w}), AreNumbers({36, 36, 24}));
}

TEST_P(LoopGradient, UsesTheRandomNumbersThatTheResultCameFrom) {
  const GraphBuilder graph;
  const Output x = Number(graph, 1);
  const Output y = Fold(5, x, [&](const Output& v, const Output& /*turn*/) {
    return v * (RandomUniform(graph, Dims()) + 0.5);
  });
  ASSERT_OK_AND_ASSIGN(const auto values, Differentiate(y, {x}));
  EXPECT_THAT(values[1], TensorNear(values[0]));
}

TEST_P(LoopGradient, ChangesAVariableOnceAndSeesEachOfItsValues) {
  const GraphBuilder graph;
  const Output x = Number(graph, 1);
  const Output count = ResourceVariable(graph, Number(graph, 1));
  const Output y = Fold(3, x, [&](const Output& v, const Output& /*turn*/) {
    const auto after = graph.ControlDependencies({AssignAdd(count, 1)});
    return v * ReadVariable(count);
  });
  // y = x (c + 1) (c + 2) (c + 3).
  EXPECT_THAT(Differentiate(y, {x, count}, {count}), AreNumbers({24, 24, 26, 4}));
}

TEST_P(LoopGradient, LeavesAloneWhatTheLossDoesNotDependOn) {
  const GraphBuilder graph;
  const Output x = Number(graph, 3);
  const Tensors last = While(
      {x, x}, [](const Tensors& v) { return Less(v[0], 50); },
      [](const Tensors& v) {
        return Tensors{Square(v[0]), AddOp("PreventGradient", {v[0] + v[1]}).output()};
      });
  EXPECT_THAT(Differentiate(last[0], {x}), AreNumbers({81, 108}));
}

// The lists are long enough for trees of four levels.
TEST_P(LoopGradient, OfAScanReachesEachRow) {
  constexpr int kTurns = 5000;
  const GraphBuilder graph;
  const Attrs of_floats = {{"element_dtype", DType::kFloat}};
  const Output rows = Zeros(graph, {kTurns, 2}) + 1;
  const Output inputs = AddOp("TensorListFromTensor", {rows, -1}).output();
  const Output unset = graph.AddOp("TensorListReserve", {-1, kTurns}, of_floats).output();
  const Output list = Fold(kTurns, unset, [&](const Output& outputs, const Output& turn) {
    const Output row = AddOp("TensorListGetItem", {inputs, turn, -1}, of_floats).output();
    return AddOp("TensorListSetItem", {outputs, turn, Square(row) + Gather(rows, turn)}).output();
  });
  const Output y = Sum(AddOp("TensorListStack", {list, -1}, of_floats).output());
  ASSERT_OK_AND_ASSIGN(const auto values, Differentiate(y, {rows}));
  EXPECT_THAT(values[1].values<float>(), ::testing::Each(3));
}

TEST_P(LoopGradient, KeepsNoTensorOfWhichItNeedsOnlyTheShape) {
  const GraphBuilder graph;
  const Output x = Zeros(graph, {100});
  // All the values together would take 50 MB.
  const Output y = While(
      {x}, [](const Tensors& v) { return Less(SizeOf(v[0]), 50'000); },
      [&](const Tensors& v) { return Tensors{Concat({v[0], x}, 0)}; },
      {.shapes = {{kUnknownDim}}})[0];
  ASSERT_OK_AND_ASSIGN(const auto values, Differentiate(y, {x}, {}, {.memory_limit = 4 << 20}));
  EXPECT_THAT(values[1].values<float>(), ::testing::Each(500));
}

TEST(WhileGradient, OfALookupStaysSparse) {
  const GraphBuilder graph;
  const Output table = Const(graph, Floats({4}, {1, 2, 3, 4}));
  const Output y = Fold(2, Number(graph, 1), [&](const Output& v, const Output& turn) {
    return v * Gather(table, turn + 1);
  });
  const Gradient gradient = AddGradients(y, {table})[0];
  ASSERT_TRUE(gradient.is_sparse());
  EXPECT_THAT(Evaluate(ToDense(gradient, table)), Gives(Floats({4}, {0, 3, 2, 0})));
}

TEST(WhileGradient, HasAGradientItselfThroughBranchesAndInnerLoops) {
  const auto slope = [](absl::Span<const Output> xs) {
    const Output y = Fold(3, xs[0], [&](const Output& outer, const Output& turn) {
      const auto inner = [&] {
        return Fold(2, outer,
                    [&](const Output& v, const Output& /*turn*/) { return Tanh(v * xs[1]); });
      };
      return If(Equal(turn, 1), [&] { return Exp(outer * Gather(xs[1], turn)); }, inner);
    });
    return ToDense(AddGradients(y, {xs[1]})[0], xs[1]);
  };
  EXPECT_TRUE(GradientIsCorrect(slope, {Random<double>({2}), Random<double>({2})}));
}

TEST(WhileGradient, MayBeTakenInsideABranchThatTheLoopIsNotIn) {
  const GraphBuilder graph;
  const Output x = Number(graph, 3);
  const Output y = Fold(1, x, [](const Output& v, const Output& /*turn*/) { return Square(v); });
  const Output slope = If(
      Less(x, 5), [&] { return AddGradients(y, {x})[0].values; },
      [&] { return Identity(graph, x); });
  EXPECT_THAT(Evaluate(slope + y), Gives(Tensor::Scalar(6.0F + 9)));
}

// While y is below 10, each turn adds 1 to the reference variable `turns`, and multiplies y by `w`.
Graph LoopOverReferences() {
  const GraphBuilder graph;
  const auto enter = [&](const char* op, const Output& x, bool is_constant) {
    return AddOp(op, {x}, {{"frame_name", "loop"}, {"is_constant", is_constant}}).output();
  };
  const Output w = enter("RefEnter", Variable(graph.Named("w"), Number(graph, 3)), true);
  const Output turns = enter("RefEnter", Variable(graph.Named("turns"), Number(graph, 0)), true);
  InitializeVariables(graph);
  const Output first = enter("Enter", Number(graph, 1), false);
  const Output y = graph.Named("merge").AddOp("Merge", {first, first}).output();
  const Output goes_on = Less(y, enter("Enter", Number(graph, 10), true));
  const Operation fork = AddOp("Switch", {y, AddOp("LoopCond", {goes_on}).output()});
  graph.Named("y").AddOp("Exit", {fork.output(0)});
  const Output product = graph.Named("product").AddOp("Mul", {fork.output(1), w}).output();
  const auto after = graph.ControlDependencies({AssignAdd(turns, OnesLike(product))});
  graph.Named("next").AddOp("NextIteration", {product});

  Graph closed;
  const Graph open = graph.Build().value();
  for (Node node : open.nodes()) {
    if (node.name == "merge") node.inputs[1] = {"next"};
    closed.AddNode(std::move(node)).IgnoreError();
  }
  return closed;
}

TEST(FrameGradient, TrainsAndChangesReferenceVariables) {
  const GraphBuilder graph(LoopOverReferences());
  const Output slope = AddGradients(graph.FindOutput("y"), {graph.FindOutput("w")})[0].values;
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  EXPECT_THAT(session.Run({}, {"y", slope}), AreNumbers({27, 27}));
  EXPECT_THAT(session.ValueOf("turns"), Gives(Tensor::Scalar(3.0F)));
}

TEST(FrameGradient, IsFoundByAnOptimizerThatIsGivenNoVariables) {
  const GraphBuilder graph(LoopOverReferences());
  const Operation step = Minimize(graph.FindOutput("y"), GradientDescent{.learning_rate = 0.01});
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph));
  ASSERT_THAT(session.Run({}, {}, {"init"}), IsOk());
  ASSERT_THAT(session.Run({}, {}, {step}), IsOk());
  EXPECT_THAT(session.ValueOf("w"), GivesNear(Tensor::Scalar(2.73F)));
}

TEST(FrameGradient, IsNotTakenByATensorInsideTheLoop) {
  const GraphBuilder graph(LoopOverReferences());
  AddGradients(graph.FindOutput("y"), {graph.FindOutput("product")});
  EXPECT_THAT(graph.status(), FailsWith("'product' is inside it"));
}

}  // namespace
}  // namespace sluice::testing
