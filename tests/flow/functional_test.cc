// Calls, If, Case and While.
#include "ops/flow/function_builder.h"
#include "sluice/graph_io.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

using Outputs = std::vector<Output>;
using Body = std::function<Outputs(const Outputs&)>;

internal::FunctionAttr Define(const std::string& name, const Outputs& examples, const Body& body) {
  internal::FunctionBuilder function(examples.front().graph());
  return function.Define(name, body(function.AddArguments(examples)));
}

Outputs WhileOfFunctions(const std::string& name, const Outputs& variables, const Body& cond,
                         const Body& body) {
  return AddOp("While", std::vector<Operand>(variables.begin(), variables.end()),
               {{"cond", Define(name + "_cond", variables, cond)},
                {"body", Define(name, variables, body)}})
      .outputs();
}

// y = tanh(y * w), so many times.
Output Iterate(const Output& y, const Output& w, int times) {
  return WhileOfFunctions(
      "iterate", {Const(y.graph(), Int(0)), y, w},
      [=](const Outputs& v) -> Outputs { return {Less(v[0], times)}; },
      [](const Outputs& v) -> Outputs { return {v[0] + 1, Tanh(v[1] * v[2]), v[2]}; })[1];
}

TEST(While, HasAGradientAtAnyTripCount) {
  for (const int times : {0, 1, 4}) {
    EXPECT_TRUE(
        GradientIsCorrect([=](absl::Span<const Output> xs) { return Iterate(xs[0], xs[1], times); },
                          {Random<double>({3}), Random<double>({3})}));
  }
}

TEST(While, HasAGradientWhenNested) {
  const auto nested = [](absl::Span<const Output> xs) {
    return WhileOfFunctions(
        "outer", {Const(xs[0].graph(), Int(0)), xs[0]},
        [](const Outputs& v) -> Outputs { return {Less(v[0], 2)}; },
        [](const Outputs& v) -> Outputs { return {v[0] + 1, Iterate(v[1], v[1] + 1, 2)}; })[1];
  };
  EXPECT_TRUE(GradientIsCorrect(nested, {Random<double>({2})}));
}

TEST(While, HasASecondDerivative) {
  const auto derivative = [](absl::Span<const Output> xs) {
    return ToDense(AddGradients(Iterate(xs[0], xs[1], 2), {xs[1]})[0], xs[1]);
  };
  EXPECT_TRUE(GradientIsCorrect(derivative, {Random<double>({2}), Random<double>({2})}));
}

// Of x * w^2, given as a function of the library.
Operation AddSymbolicGradient(const Outputs& inputs, int num_arguments) {
  const Output& x = inputs.front();
  const auto f =
      Define("product", {x, x}, [](const Outputs& v) -> Outputs { return {v[0] * Square(v[1])}; });
  return x.graph().Named("slopes").AddOp(
      "SymbolicGradient", std::vector<Operand>(inputs.begin(), inputs.end()),
      {{"f", f}, {"Tout", std::vector(num_arguments, x.dtype())}});
}

TEST(SymbolicGradient, GivesTheGradientOfEachArgument) {
  const GraphBuilder graph;
  const auto number = [&](float value) { return Const(graph, Tensor::Scalar(value)); };
  const Operation slopes = AddSymbolicGradient({number(2), number(3), number(10)}, 2);
  EXPECT_THAT(Evaluate(Pack({slopes.output(0), slopes.output(1)})), Gives(Floats({2}, {90, 120})));
  EXPECT_THAT(Evaluate(AddSymbolicGradient(Outputs(4, number(1)), 2).output()),
              FailsWith("has 1 result, but is given 2 gradients"));
}

TEST(SymbolicGradient, TakesAnOpForItsFunction) {
  EXPECT_THAT(
      RunOp("SymbolicGradient", {Floats({2}, {1, 4}), Floats({2}, {1, 10})},
            {{"f", internal::FunctionAttr{"Square"}}, {"Tout", std::vector{DType::kFloat}}}),
      Gives(Floats({2}, {2, 80})));
}

// x squared, negated or doubled, by way of a file.
absl::StatusOr<std::vector<Tensor>> ValueAndSlope(const char* op, const Tensor& selector) {
  const GraphBuilder written;
  const Output x = Const(written.Named("x"), Tensor::Scalar(3.0F));
  const std::vector branches = {
      Define("square", {x}, [](const Outputs& v) -> Outputs { return {Square(v[0])}; }),
      Define("negate", {x}, [](const Outputs& v) -> Outputs { return {-v[0]}; }),
      Define("double", {x}, [](const Outputs& v) -> Outputs { return {v[0] * 2}; })};
  Attrs attrs = op == std::string("If")
                    ? Attrs{{"then_branch", branches[0]}, {"else_branch", branches[1]}}
                    : Attrs{{"branches", branches}};
  attrs.Set("Tout", std::vector{DType::kFloat});
  written.Named("y").AddOp(op, {selector, x}, attrs);
  SLUICE_ASSIGN_OR_RETURN(const Graph built, written.Build());
  SLUICE_ASSIGN_OR_RETURN(Graph read,
                          ParseGraph(SerializeGraph(built, GraphFormat::kText).value()));

  const GraphBuilder graph(std::move(read));
  const Output slope = AddGradients(graph.FindOutput("y"), {graph.FindOutput("x")})[0].values;
  SLUICE_ASSIGN_OR_RETURN(const Session session, Session::Create(graph));
  return session.Run({}, {"y", slope});
}

auto AreValueAndSlope(float value, float slope) {
  return IsOkAndHolds(
      ElementsAre(TensorEq(Tensor::Scalar(value)), TensorEq(Tensor::Scalar(slope))));
}

TEST(If, RunsAndDifferentiatesOneBranch) {
  EXPECT_THAT(ValueAndSlope("If", Tensor::Scalar(true)), AreValueAndSlope(9, 6));
  EXPECT_THAT(ValueAndSlope("If", Int(0)), AreValueAndSlope(-3, -1));
}

TEST(Case, TakesTheLastBranchForAnyOtherIndex) {
  EXPECT_THAT(ValueAndSlope("Case", Int(1)), AreValueAndSlope(-3, -1));
  for (const int index : {2, 7, -1})
    EXPECT_THAT(ValueAndSlope("Case", Int(index)), AreValueAndSlope(6, 2));
}

// "start" calls f0, each function but the last calls the next twice, and the last has `last_body`.
absl::Status RunDoubling(int functions, const std::string& last_body, int64_t memory_limit = 0) {
  std::string text = "node { name: 'start' op: 'f0' } library {";
  for (int i = 0; i < functions; ++i) {
    const std::string calls = absl::StrFormat(
        "node_def { name: 'a' op: 'f%d' } node_def { name: 'b' op: 'f%d' } "
        "control_ret { key: 'a' value: 'a' }",
        i + 1, i + 1);
    absl::StrAppendFormat(&text, "function { signature { name: 'f%d' } %s }", i,
                          i + 1 < functions ? calls : last_body);
  }
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ParseGraph(text + "}"));
  SLUICE_ASSIGN_OR_RETURN(const Session session,
                          Session::Create(std::move(graph), {.memory_limit = memory_limit}));
  return session.Run({}, {}, {"start"}).status();
}

TEST(Call, IsRefusedBeforeItIsSpelledOutIfThatIsTooLarge) {
  EXPECT_THAT(RunDoubling(6, ""), IsOk());
  EXPECT_THAT(RunDoubling(100, ""), FailsWith("more than 4000000 nodes"));
  EXPECT_THAT(RunDoubling(18, "", /*memory_limit=*/1 << 20), FailsWith("more than 65536 nodes"));
  EXPECT_THAT(RunDoubling(3, "node_def { name: 'a' op: 'f0' }"), FailsWith("calls itself"));
}

TEST(Call, RefusesNamesThatMeanTwoThings) {
  const std::string node = "node_def { name: 'a' op: 'NoOp' }";
  EXPECT_THAT(RunDoubling(1, node + node), FailsWith("two nodes named 'a'"));
  const std::string again = "} function { signature { name: 'f0' }";
  EXPECT_THAT(RunDoubling(1, node + again + node), IsOk());
  EXPECT_THAT(RunDoubling(1, node + again), FailsWith("two different functions named 'f0'"));
}

TEST(Call, TakesAConstantHandleForAStandIn) {
  EXPECT_THAT(RunDoubling(1, R"pb(
                node_def {
                  name: "seeds"
                  op: "Const"
                  attr {
                    key: "dtype"
                    value { type: DT_RESOURCE }
                  }
                  attr {
                    key: "value"
                    value { tensor { dtype: DT_RESOURCE } }
                  }
                }
                control_ret { key: "seeds" value: "seeds" }
              )pb"),
              IsOk());
}

TEST(Call, OfAFunctionThatCallsItselfIsAnError) {
  ASSERT_OK_AND_ASSIGN(Graph graph, ParseGraph(R"pb(
                         node { name: "start" op: "again" }
                         library {
                           function {
                             signature { name: "again" }
                             node_def { name: "next" op: "again" }
                             control_ret { key: "next" value: "next" }
                           }
                         }
                       )pb"));
  EXPECT_THAT(Session::Create(std::move(graph)).value().Run({}, {}, {"start"}),
              FailsWith("calls itself"));
}

}  // namespace
}  // namespace sluice::testing
