#include "sluice/graph_io.h"
#include "tests/flow/loops.h"
#include "tests/saved_model.h"
#include "tests/session/toy_device.h"

namespace sluice::testing {
namespace {

// Two layers, of which the first has its weights on the CPU.
struct TwoLayers {
  explicit TwoLayers(decltype(Variable) declare) {
    {
      const auto on_cpu = graph.DeviceScope("/cpu:0");
      first = declare(graph.Named("first"), Const(graph, Random<float>({3, 8})));
    }
    second = declare(graph.Named("second"), Const(graph, Random<float>({8, 2})));
    product = MatMul(Tanh(MatMul(x, ReadVariable(first))), ReadVariable(second));
    loss = Mean(Square(product - Const(graph, Random<float>({4, 2}, 0))));
    step = Minimize(loss, GradientDescent{.learning_rate = 0.1});
    weights = {ReadVariable(first), ReadVariable(second)};
  }

  // Returns the loss of each step.
  std::vector<float> Train(const Session& session, int steps) const {
    std::vector<float> losses(steps);
    for (float& value : losses) {
      value = session.Run({{x, batch}}, {loss}, {step}).value()[0].scalar<float>();
    }
    return losses;
  }

  GraphBuilder graph;
  Output x = Placeholder(graph, DType::kFloat, {4, 3});
  Tensor batch = Random<float>({4, 3});
  Output first;
  Output second;
  Output product;
  Output loss;
  Operation step;
  std::vector<Name> weights;
};

TEST(Accelerator, TrainsWithTheCpuAndFollowsItsLoss) {
  for (const auto declare : {Variable, ResourceVariable}) {
    const TwoLayers model(declare);
    const std::vector<float> expected = model.Train(Session::Create(model.graph).value(), 40);
    EXPECT_LT(expected.back(), expected.front() / 4);
    for (const bool optimize : {false, true}) {
      ToyDevice toy;
      {
        ASSERT_OK_AND_ASSIGN(
            const Session session,
            Session::Create(model.graph, {.threads = 1, .optimize = optimize, .devices = {&toy}}));
        EXPECT_THAT(session.Compile({.feeds = {model.x}, .targets = {model.step}})->placement(),
                    AllOf(Places(model.first, "cpu:0"), Places(model.second, "toy:0"),
                          Places(model.product, "toy:0"), Places(model.loss, "cpu:0")));
        EXPECT_THAT(model.Train(session, 40),
                    ::testing::Pointwise(::testing::FloatNear(1e-5), expected));
        EXPECT_GE(toy.bytes_in_use(), 8 * 2 * sizeof(float));
      }
      EXPECT_EQ(toy.bytes_in_use(), 0);
    }
  }
}

TEST(Accelerator, ItsVariablesAreFetchedSavedAndRestored) {
  const ScratchFolder folder;
  for (const auto declare : {Variable, ResourceVariable}) {
    const TwoLayers model(declare);
    ToyDevice toy;
    ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(model.graph, {.devices = {&toy}}));
    model.Train(session, 3);
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> saved, session.Run({}, model.weights));
    ASSERT_THAT(session.Save(folder.path() / "ckpt"), IsOk());
    const std::vector<float> losses = model.Train(session, 3);

    ASSERT_THAT(session.Restore(folder.path() / "ckpt"), IsOk());
    EXPECT_THAT(session.Run({}, model.weights),
                IsOkAndHolds(ElementsAre(TensorEq(saved[0]), TensorEq(saved[1]))));
    EXPECT_EQ(model.Train(session, 3), losses);
  }
}

TEST(Accelerator, TakesOverTheVariablesThatASavedModelStartedWith) {
  const ScratchFolder folder;
  ToyDevice toy;
  ASSERT_OK_AND_ASSIGN(
      const Session session,
      Session::Create(LoadGraph(WriteSavedModel(folder)).value(), {.devices = {&toy}}));
  EXPECT_THAT(session.Run({{"in", Tensor::Scalar(2.0F)}}, {"out"}),
              IsOkAndHolds(ElementsAre(TensorEq(Floats({2}, {4, 6})))));
  EXPECT_EQ(toy.bytes_in_use(), 2 * sizeof(float));
  EXPECT_THAT(session.Save(folder.path() / "ckpt"), IsOk());
}

TEST(Accelerator, ShapesStayOnTheHostAndOnlyTheEndsOfAChainCross) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output hidden = Tanh(x);
  const Output y = Tanh(Reshape(Tanh(hidden), ShapeOf(hidden)));
  ToyDevice toy;
  ASSERT_OK_AND_ASSIGN(const Session session,
                       Session::Create(graph, {.optimize = false, .devices = {&toy}}));
  EXPECT_THAT(session.Run({{x, Floats({1, 2}, {0, 0})}}, {y}),
              IsOkAndHolds(ElementsAre(TensorEq(Floats({1, 2}, {0, 0})))));
  EXPECT_EQ(toy.bytes_crossed(), 2 * 2 * sizeof(float));
}

TEST(Accelerator, SharesLoopsWithTheCpu) {
  const auto count = [](std::vector<Device*> devices) {
    return Session::Create(NestedLoops(), {.clear_devices = true, .devices = std::move(devices)})
        ->Run({{"limit", Tensor::Scalar(3.0F)}}, {"outer/exit"});
  };
  ToyDevice toy;
  EXPECT_THAT(count({&toy}), IsOkAndHolds(ElementsAre(TensorEq(count({}).value()[0]))));
  EXPECT_GT(toy.bytes_crossed(), 0);
}

TEST(Accelerator, ATensorCrossesFromOneToAnother) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output square = MatMul(x, x);
  const auto on_second = graph.DeviceScope("/device:TOY:1");
  const Output y = MatMul(square, x);
  ToyDevice first("toy:0");
  ToyDevice second("toy:1");
  EXPECT_THAT(
      Session::Create(graph, {.devices = {&first, &second}})->Run({{x, Floats({1, 1}, {2})}}, {y}),
      IsOkAndHolds(ElementsAre(TensorEq(Floats({1, 1}, {8})))));
}

TEST(Accelerator, SaysWhenItIsFullAndGoesOn) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  const Output y = Tanh(x);
  ToyDevice toy("toy:0", /*capacity=*/100);
  ASSERT_OK_AND_ASSIGN(const Session session, Session::Create(graph, {.devices = {&toy}}));
  EXPECT_THAT(session.Run({{x, Random<float>({20})}}, {y}),
              FailsWith("(Tanh): not enough memory on toy:0 for a float32[20]"));
  EXPECT_THAT(session.Run({{x, Random<float>({10})}}, {y}), IsOk());
}

TEST(Accelerator, NeedsANameOfItsOwn) {
  ToyDevice toy;
  EXPECT_THAT(Session::Create(Graph(), {.devices = {&toy, &toy}}), FailsWith("named toy:0"));
  for (const char* name : {"cpu:1", "toy"}) {
    ToyDevice odd(name);
    EXPECT_THAT(Session::Create(Graph(), {.devices = {&odd}}), FailsWith(name));
  }
}

}  // namespace
}  // namespace sluice::testing
