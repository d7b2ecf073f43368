#include <map>
#include <set>
#include <thread>

#include "placer/balanced/balanced_placer.h"
#include "session/compile/strategy.h"
#include "session/session_access.h"
#include "tests/placer/placer_kit.h"
#include "tests/session/random_graph.h"

namespace sluice::testing {
namespace {

using internal::Constraints;
using internal::Placement;
using internal::TypedNode;

TEST(Partition, SendsATensorOrASignalOnceToEachDevice) {
  const Placed placed({Op("x", "Const", {}, "/cpu:0"), Op("near", "Neg", {"x"}, "/cpu:0"),
                       Op("a", "Add", {"x", "x"}, "/cpu:1"),
                       Op("b", "Neg", {"x", "^near"}, "/cpu:1"), Op("c", "Neg", {"x"}, "/cpu:2"),
                       Op("d", "NoOp", {"^near"}, "/cpu:1")});
  const auto [graph, device_of, kernels] =
      Partition(placed.graph(), DevicesOf(placed.placement()), placed.constraints().devices());
  std::vector<std::string> received;
  for (int id = 0; id < std::ssize(graph.nodes); ++id) {
    const TypedNode& node = graph.nodes[id];
    const bool is_recv = node.op->name == "_Recv";
    if (is_recv) received.push_back(node.name);
    auto producers = node.control_inputs;
    for (const internal::Endpoint input : node.inputs) producers.push_back(input.node);
    for (const int producer : producers) {
      EXPECT_EQ(device_of[producer] != device_of[id], is_recv) << node.name;
      EXPECT_EQ(graph.nodes[producer].op->name == "_Send", is_recv) << node.name;
    }
  }
  EXPECT_THAT(received,
              ::testing::UnorderedElementsAre("x:0 to cpu:1", "x:0 to cpu:2", "^near to cpu:1"));
}

TEST(Partition, AVariableOnAnotherDeviceIsReadAfterTheReadersControlInputs) {
  const Graph graph =
      GraphOf({Op("x", "Const"), Op("v", "VariableV2", {}, "/cpu:1"), Op("wait", "NoOp", {"^v"}),
               Op("set", "Assign", {"v", "x", "^wait"}), Op("y", "Neg", {"v", "^set"})});
  EXPECT_THAT(Session::Create(graph, {.cpu_devices = 2})->Run({}, {"y"}),
              IsOkAndHolds(ElementsAre(TensorEq(Tensor::Scalar(-1.0F)))));
}

// Checks the rules themselves, not what Constraints has made of them.
void ExpectLegal(const Constraints& constraints, const Placement& placement) {
  const std::vector<TypedNode>& nodes = constraints.graph().nodes;
  for (int id = 0; id < std::ssize(nodes); ++id) {
    const TypedNode& node = nodes[id];
    const int device = placement[id].device;
    const internal::PlacerDevice& actual = constraints.devices()[device];
    EXPECT_TRUE(internal::DeviceName::Parse(node.requested_device)->Admits(actual.name))
        << node.name;
    EXPECT_TRUE(actual.has_kernel(node)) << node.name;
    for (int i = 0; i < node.num_inputs(); ++i) {
      if (!node.input_ports[i].is_state()) continue;
      EXPECT_EQ(placement[node.inputs[i].node].device, device) << node.name;
    }
    for (const std::string& entry : node.attrs.get<std::vector<std::string>>("_class")) {
      const auto other = std::ranges::find(nodes, entry.substr(5), &TypedNode::name);
      if (other == nodes.end()) continue;
      EXPECT_EQ(placement[other - nodes.begin()].device, device) << node.name;
    }
  }
}

std::vector<PlacerOptions> Strategies() {
  return {{}, {.heuristics = Heuristics::kAnyType}, {.strategy = Strategy::kBalanced}};
}

TEST(Devices, RandomGraphsGiveTheSameValuesOnOneAndOnThree) {
  const Tensor x = Random<float>(RandomGraph::shape());
  for (uint32_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const RandomGraph graph(seed);
    ASSERT_OK_AND_ASSIGN(const auto expected, graph.Run(x, {.threads = 1, .clear_devices = true}));
    for (const PlacerOptions& strategy : Strategies()) {
      const int threads = 1 + static_cast<int>(seed % 6);
      ASSERT_OK_AND_ASSIGN(
          const auto actual,
          graph.Run(x, {.threads = threads, .cpu_devices = 3, .placer = strategy}));
      for (size_t i = 0; i < expected.size(); ++i) ASSERT_THAT(actual[i], TensorEq(expected[i]));
    }
  }
}

TEST(Devices, NoThreadServesTwoOfThem) {
  const GraphBuilder graph;
  const Output x = Placeholder(graph, DType::kFloat);
  std::vector<Output> towers;
  for (const char* device : {"/cpu:0", "/cpu:1", "/cpu:2", "/cpu:0", "/cpu:1", "/cpu:2"}) {
    const auto on_device = graph.DeviceScope(device);
    const Output w = Const(graph, Random<float>({96, 96}));
    towers.push_back(Tanh(MatMul(Tanh(MatMul(x, w)), w)));
  }
  const Output y = AddN(towers);
  for (const int threads : {3, 6}) {
    ASSERT_OK_AND_ASSIGN(const Plan plan,
                         Session::Create(graph, {.threads = threads, .cpu_devices = 3})
                             ->Compile({.feeds = {x}, .fetches = {y}}));
    std::map<std::thread::id, std::set<int>> served;
    std::set<int> devices;
    for (int run = 0; run < 5; ++run) {
      internal::TracedRun traced;
      ASSERT_THAT(internal::SessionAccess::RunOf(plan).Run({Random<float>({96, 96})}, &traced),
                  IsOk());
      for (const internal::Trace::Event& event : traced.trace.events()) {
        served[event.thread].insert(traced.program->device_of[event.step]);
        devices.insert(traced.program->device_of[event.step]);
      }
    }
    EXPECT_THAT(devices, ElementsAre(0, 1, 2));
    for (const auto& [thread, its_devices] : served) EXPECT_EQ(its_devices.size(), 1);
  }
}

TEST(Devices, TheCallerGetsItsCoresBackAfterARun) {
  const std::vector<int> before = internal::CoresOfThisThread();
  const GraphBuilder graph;
  ASSERT_THAT(Evaluate(Exp(Fill(graph, {2}, 1.0)), {.threads = 2, .cpu_devices = 2}), IsOk());
  EXPECT_EQ(internal::CoresOfThisThread(), before);
}

TEST(Devices, WeightsOnAnotherCpuAreConstantsThereToo) {
  for (const auto declare : {Variable, ResourceVariable}) {
    const GraphBuilder graph;
    const Output x = Placeholder(graph.Named("x"), DType::kFloat);
    const Output w = ReadVariable(declare(graph.Named("w"), Fill(graph, {2, 2}, 3.0)));
    const auto on_second = graph.DeviceScope("/cpu:1");
    const Output y = MatMul(x, w);
    ASSERT_OK_AND_ASSIGN(
        const Plan plan,
        Session::Create(graph, {.cpu_devices = 2})->Compile({.feeds = {x}, .fetches = {y}}));
    internal::TracedRun traced;
    EXPECT_THAT(internal::SessionAccess::RunOf(plan).Run({Floats({1, 2}, {1, 2})}, &traced),
                IsOkAndHolds(ElementsAre(TensorEq(Floats({1, 2}, {9, 9})))));
    ASSERT_EQ(traced.trace.events().size(), 1);
    EXPECT_EQ(traced.program->graph().nodes[traced.trace.events()[0].step].op->name, "MatMul");
  }
}

TEST(Devices, NoStrategyBreaksAConstraint) {
  int moved_by_balancing = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const Placed placed(RandomGraph(seed).Build(), {.gpus = static_cast<int>(seed % 3)});
    ASSERT_THAT(placed.status(), IsOk());
    ExpectLegal(placed.constraints(), placed.placement());
    ExpectLegal(placed.constraints(), PlaceSimply(placed.constraints(), Heuristics::kAnyType));
    const Placement balanced =
        PlaceBalanced(placed.constraints(), internal::Costs(placed.graph()), placed.placement());
    ExpectLegal(placed.constraints(), balanced);
    moved_by_balancing += static_cast<int>(std::ranges::count(
        balanced, internal::Choice::Reason::kBalance, &internal::Choice::reason));
  }
  EXPECT_GT(moved_by_balancing, 100);
}

}  // namespace
}  // namespace sluice::testing
