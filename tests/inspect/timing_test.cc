// Tracing and timing plans, through the public API.
#include "sluice/timing.h"

#include "sluice/placement.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

// Its product is of sizes that the graph does not know.
Graph SquareOfAMatrix(const char* product = "product", const char* input = "x") {
  const GraphBuilder graph;
  const Output x = Placeholder(graph.Named(input), DType::kFloat, {kUnknownDim, kUnknownDim});
  graph.Named(product).AddOp("MatMul", {x, x});
  return graph.Build().value();
}

Plan PlanOfSquare() {
  return Session::Create(SquareOfAMatrix())
      ->Compile({.feeds = {"x"}, .fetches = {"product"}})
      .value();
}

TEST(Tracer, GivesTheResultsAndRecordsEachRun) {
  const Plan plan = PlanOfSquare();
  Tracer tracer;
  EXPECT_THAT(tracer.Print(Tracer::Report::kDevices), IsOkAndHolds(""));
  for (int run = 0; run < 3; ++run) {
    EXPECT_THAT(tracer.Run(plan, {Floats({1, 1}, {3})}),
                IsOkAndHolds(ElementsAre(TensorEq(Floats({1, 1}, {9})))));
  }
  EXPECT_THAT(tracer.Run(plan, {Floats({1, 2}, {1, 2})}), Not(IsOk()));
  EXPECT_THAT(tracer.Print(Tracer::Report::kDevices),
              IsOkAndHolds(::testing::ContainsRegex("cpu:0 +3 ")));
  EXPECT_THAT(tracer.Run(PlanOfSquare(), {Floats({1, 1}, {3})}), FailsWith("of one session"));
}

TEST(MeasuredCosts, TakeThePlaceOfEstimatesForTheGraphThatWasTraced) {
  const ScratchFolder folder;
  Tracer tracer;
  ASSERT_THAT(tracer.Run(PlanOfSquare(), {Random<float>({128, 128})}), IsOk());
  ASSERT_OK_AND_ASSIGN(
      const MeasuredCosts costs,
      MeasuredCosts::Load(folder.Write("trace.json", tracer.Print(Tracer::Report::kJson).value())));
  const auto predicted = [](const MeasuredCosts& known) {
    return PlacedGraph::Of(SquareOfAMatrix(), {}, {.session = {.placer = {.costs = known}}})
        ->PredictStepSeconds()
        .value();
  };
  // Unknown sizes count as 1, and the trace has two million multiply-adds.
  EXPECT_GT(predicted(costs), 5 * predicted({}));

  EXPECT_THAT(Session::Create(SquareOfAMatrix("other", "y"), {.placer = {.costs = costs}}),
              FailsWith("trace.json: it has none of the nodes of the graph"));
  EXPECT_THAT(MeasuredCosts::Load(folder.Write("empty.json", "{}")), FailsWith("is not a trace"));
}

TEST(TimePlan, TimesTheRunsThatWereAskedForAndCountsTheCallsOfEachNode) {
  ASSERT_OK_AND_ASSIGN(const Timing timing,
                       TimePlan(PlanOfSquare(), {Random<float>({8, 8})}, {.runs = 7}));
  ASSERT_EQ(timing.seconds.size(), 7);
  EXPECT_TRUE(std::ranges::is_sorted(timing.seconds));
  EXPECT_EQ(timing.Percentile(0.5), timing.seconds[3]);
  EXPECT_EQ(timing.Percentile(2), timing.seconds[6]);
  EXPECT_THAT(timing.nodes,
              ElementsAre(::testing::FieldsAre("product", "MatMul", 1, ::testing::Gt(0))));
  EXPECT_THAT(timing.Print(Timing::Report::kJson), IsOkAndHolds(HasSubstr("\"runs\":7")));
}

TEST(TimePlan, CountsThePiecesOfAKernelAsParallelAndAChainAsNot) {
  const auto measure = [](const Plan& plan, const Tensor& x) {
    return TimePlan(plan, {x}, {.runs = 1}).value().parallelism;
  };
  const Timing::Parallelism of_product = measure(PlanOfSquare(), Random<float>({256, 256}));
  EXPECT_LT(of_product.critical_path_seconds, of_product.work_seconds);

  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {});
  const Output y = Exp(-x);
  const Plan chain =
      Session::Create(graph, {.optimize = false})->Compile({.feeds = {x}, .fetches = {y}}).value();
  const Timing::Parallelism of_chain = measure(chain, Tensor::Scalar(1.0F));
  EXPECT_DOUBLE_EQ(of_chain.critical_path_seconds, of_chain.work_seconds);
}

TEST(TimePlan, BoundsTheSpeedUpByTheCoresAndByTheCriticalPath) {
  const Timing::Parallelism parallelism = {.work_seconds = 10, .critical_path_seconds = 1};
  EXPECT_EQ(parallelism.SpeedUpBound(4), 4);
  EXPECT_EQ(parallelism.SpeedUpBound(64), 10);
}

TEST(TimePlan, EndsWhenItsCallerSaysSoOrThrows) {
  const std::vector<Tensor> feeds = {Random<float>({8, 8})};
  EXPECT_THAT(
      TimePlan(PlanOfSquare(), feeds, {.before_run = [] { return InvalidArgument("enough"); }}),
      FailsWith("enough"));
  EXPECT_THAT(TimePlan(PlanOfSquare(), feeds,
                       {.before_run = []() -> absl::Status { throw std::bad_alloc(); }}),
              FailsWith("out of memory"));
}

}  // namespace
}  // namespace sluice::testing
