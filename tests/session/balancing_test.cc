// The balanced strategy in a session, where an initialiser is placed before the step.
#include <set>

#include <absl/strings/str_cat.h>

#include "sluice/placement.h"
#include "tests/session/toy_device.h"
#include "tests/test_kit.h"

namespace sluice::testing {
namespace {

constexpr Dim kLayerWidth = 128;
constexpr int64_t kMatrixBytes = kLayerWidth * kLayerWidth * sizeof(float);

Output Layers(const Output& input, const std::string& prefix, int count) {
  const GraphBuilder graph = input.graph();
  Output x = input;
  for (int layer = 0; layer < count; ++layer) {
    const Output w = Variable(graph.Named(absl::StrCat(prefix, layer)),
                              Fill(graph, {kLayerWidth, kLayerWidth}, 1.0 / kLayerWidth));
    x = MatMul(x, w);
  }
  return x;
}

TEST(Balancing, PlansTheVariablesForTheStepThatFollowsTheirInitialisers) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {kUnknownDim, kLayerWidth});
  const Operation train =
      Minimize(Sum(Layers(x, "left", 3)) + Sum(Layers(x, "right", 3)), Momentum{0.1});
  ASSERT_OK_AND_ASSIGN(
      const Session session,
      Session::Create(graph, {.threads = 2,
                              .cpu_devices = 2,
                              .placer = {.strategy = Strategy::kBalanced, .batch = 256}}));
  ASSERT_OK_AND_ASSIGN(const Plan step, session.Compile({.feeds = {x}, .targets = {train}}));
  std::set<std::string> devices;
  for (const auto& [node, device] : step.placement()) {
    if (::testing::Value(node, ::testing::MatchesRegex("(left|right)[0-9]")))
      devices.insert(device);
  }
  EXPECT_EQ(devices.size(), 2);
  EXPECT_THAT(step.Run({Random<float>({4, kLayerWidth})}), IsOk());
}

TEST(Balancing, SpreadsAModelThatOverflowsOneAccelerator) {
  const GraphBuilder graph;
  const Tensor ones = Tensor::Of<float>({1, kLayerWidth}, std::vector<float>(kLayerWidth, 1));
  const Output x = Placeholder(graph, DType::kFloat, {1, kLayerWidth});
  const auto on_a_toy = graph.DeviceScope("/device:TOY:*");
  const Output y = Layers(x, "w", 6);
  const auto run = [&](Strategy strategy) {
    ToyDevice first("toy:0", 9 * kMatrixBytes / 2);
    ToyDevice second("toy:1", 9 * kMatrixBytes / 2);
    return Evaluate(
        y, {{x, ones}},
        {.soft_placement = true, .devices = {&first, &second}, .placer = {.strategy = strategy}});
  };
  EXPECT_THAT(run(Strategy::kSimple),
              StatusIs(absl::StatusCode::kResourceExhausted, HasSubstr("toy:0")));
  EXPECT_THAT(run(Strategy::kBalanced), GivesNear(ones));
}

TEST(Balancing, HoldsCpuDevicesToTheMemoryThatTheyAreGiven) {
  const GraphBuilder graph;
  const Output y = Layers(Fill(graph, {1, kLayerWidth}, 1.0), "w", 6);
  const auto run = [&](Strategy strategy, int64_t bytes) {
    return Evaluate(
        y, {.cpu_devices = 2, .placer = {.strategy = strategy, .device_memory = {{"cpu", bytes}}}});
  };
  EXPECT_THAT(run(Strategy::kSimple, 4 * kMatrixBytes), FailsWith("--strategy balanced"));
  EXPECT_THAT(run(Strategy::kBalanced, 4 * kMatrixBytes), IsOk());
  EXPECT_THAT(run(Strategy::kBalanced, 2 * kMatrixBytes), FailsWith("No placement was found"));
}

TEST(Balancing, RefusesOptionsThatNameNothing) {
  const GraphBuilder graph;
  Placeholder(graph.Named("x"), DType::kFloat, {kUnknownDim, 3});
  const auto create = [&](const PlacerOptions& placer) {
    return Session::Create(graph, {.placer = placer}).status();
  };
  EXPECT_THAT(create({.feed_shapes = {{"y", {1}}}}), FailsWith("no tensor 'y'"));
  EXPECT_THAT(create({.feed_shapes = {{"x", {2, 4}}}}), FailsWith("cannot have the shape [2,4]"));
  EXPECT_THAT(create({.device_memory = {{"gpu:0", 1}}}), FailsWith("no such device"));
}

TEST(Balancing, FollowsTheBatchThroughShapesThatTheGraphComputes) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat, {kUnknownDim, 10});
  Fill(graph, ShapeOf(x) * 10, 1.0);
  ASSERT_OK_AND_ASSIGN(
      const PlacedGraph placed,
      PlacedGraph::Of(*graph.Build(), {}, {.session = {.placer = {.batch = 100}}}));
  // The 1,000 by 100 floats of the Fill.
  EXPECT_THAT(placed.Print(PlacedGraph::Report::kPrediction),
              IsOkAndHolds(::testing::ContainsRegex("40[04] kB ")));
}

TEST(Balancing, CountsTheTurnsOfALoop) {
  const auto predict = [](bool is_count_known, int64_t loop_turns) {
    const GraphBuilder graph;
    const Output limit =
        is_count_known ? Const(graph, Int(1000)) : Placeholder(graph, DType::kInt32, {});
    While(
        {Const(graph, Int(0)), Placeholder(graph, DType::kFloat, {8, 8})},
        [&](absl::Span<const Output> state) { return Less(state[0], limit); },
        [](absl::Span<const Output> state) { return std::vector{state[0] + 2, Exp(state[1])}; });
    return PlacedGraph::Of(*graph.Build(), {}, {.session = {.placer = {.loop_turns = loop_turns}}})
        ->PredictStepSeconds()
        .value();
  };
  EXPECT_GT(predict(true, 0), 100 * predict(false, 0));
  EXPECT_LT(predict(true, 7), predict(false, 5000));
  EXPECT_GT(predict(true, 7), predict(false, 50));
}

}  // namespace
}  // namespace sluice::testing
